package action

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/agora/agora/pkg/agora"
)

func governedEvidence(ctx context.Context, env Env, in evidenceInput) (taskResult, error) {
	if in.Limit < 0 {
		return taskResult{}, agora.Invalidf("limit", "must not be negative")
	}
	return reading(in.report)(ctx, env, governedReadInput{in.GovernedRef, in.ReadOn})
}

func (in evidenceInput) report(t agora.GovernedTask, advice string) (text, next string) {
	s, v := governedSheet(t), t.Verification
	if v == nil {
		s.section("Evidence", "None: Agora has not run the plan's cases on the present work.")
		return s.text(), advice
	}
	s.field("Tree", cell(v.Tree))
	s.field("Plan", cell(v.PlanID))
	if v.Reused {
		s.field("Reused", "an earlier run had the same tree, plan and environment")
	}
	if i := slices.IndexFunc(v.Runs, func(r agora.CaseRun) bool { return r.CaseID == in.CaseID }); i >= 0 {
		s.testRun(cell(in.CaseID)+" with the change", &v.Runs[i].Merged)
		s.testRun(cell(in.CaseID)+" without it, where it must fail", v.Runs[i].OnBase)
		return s.text(), advice
	} else if in.CaseID != "" {
		s.field("No case", cell(in.CaseID))
	}
	s.section("Criteria", bullets(t.Coverage, coverageText))
	shown := v.Runs[:min(len(v.Runs), cmp.Or(in.Limit, len(v.Runs)))]
	rows := [][]string{{"CASE", "OUTCOME", "EXIT", "WITHOUT THE CHANGE", "COMMAND"}}
	for _, r := range shown {
		rows = append(rows, []string{r.CaseID, string(r.Merged.Outcome), exitText(r.Merged), string(cmp.Or(r.OnBase, &agora.TestRun{}).Outcome), strings.Join(r.Merged.Command, " ")})
	}
	s.section(fmt.Sprintf("Runs (%d of %d)", len(shown), len(v.Runs)), Table(rows))
	return s.text(), "For a case's output, repeat this call with its case_id. " + advice
}

func coverageText(c agora.Coverage) string {
	verdict := "met"
	if !c.Met {
		verdict = "NOT MET (" + c.Gap + ")"
	}
	var cases []string
	for _, v := range c.Cases {
		if v.Passed {
			cases = append(cases, v.CaseID+" passed")
		} else {
			cases = append(cases, v.CaseID+" does not count: "+v.Reason)
		}
	}
	return fmt.Sprintf("%s %s: %s [%s]", c.ID, verdict, cell(c.Text), strings.Join(cases, "; "))
}

func exitText(r agora.TestRun) string {
	if r.ExitCode == nil {
		return "none"
	}
	return fmt.Sprint(*r.ExitCode)
}

func (s *sheet) testRun(title string, r *agora.TestRun) {
	if r == nil {
		return
	}
	s.section(title, fmt.Sprintf("%s, exit code %s, %d ms, sandboxed: %t\nCommand: %s\n%s",
		cell(r.Outcome), exitText(*r), r.DurationMS, r.Sandboxed, line(strings.Join(r.Command, " "), maxNoteBytes), quoted(r.Output)))
}
