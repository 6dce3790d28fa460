package govern

import (
	"slices"
	"strings"

	"github.com/agora/agora/pkg/agora"
)

// coverage returns a row for each of task's criteria. It rests on the runs alone:
// nothing that an agent says can make a criterion met.
func coverage(task *agora.GovernedTask) []agora.Coverage {
	var cases []agora.Case
	if task.Plan != nil {
		cases = task.Plan.Cases
	}
	proved, challenged := provided(cases)
	verdicts := caseVerdicts(task)
	table := make([]agora.Coverage, len(task.Requirement.Criteria))
	for i, criterion := range task.Requirement.Criteria {
		row := agora.Coverage{Criterion: criterion}
		var gaps []string
		if !proved[criterion.ID] {
			gaps = append(gaps, "it has no positive case of its own")
		}
		if task.Mode == agora.HighRiskTask && !challenged[criterion.ID] {
			gaps = append(gaps, "it has no falsification case")
		}
		for j, verdict := range verdicts {
			if !slices.Contains(cases[j].Covers, criterion.ID) {
				continue
			}
			row.Cases = append(row.Cases, verdict)
			if !verdict.Passed {
				gaps = append(gaps, verdict.CaseID+" "+verdict.Reason)
			}
		}
		row.Met, row.Gap = len(gaps) == 0, strings.Join(gaps, "; ")
		table[i] = row
	}
	return table
}

// caseVerdicts judges each case of task's plan, in its order.
func caseVerdicts(task *agora.GovernedTask) (verdicts []agora.CaseVerdict) {
	if task.Plan == nil {
		return nil
	}
	runs, tree := map[string]*agora.CaseRun{}, ""
	if v := task.Verification; v != nil && v.PlanID == task.Plan.ID {
		tree = v.Tree
		for i, run := range v.Runs {
			runs[run.CaseID] = &v.Runs[i]
		}
	}
	for _, c := range task.Plan.Cases {
		reason := whyNoPass(c, runs[c.ID], tree)
		verdicts = append(verdicts, agora.CaseVerdict{CaseID: c.ID, Passed: reason == "", Reason: reason})
	}
	return verdicts
}

// whyNoPass returns "" if run proves c on tree, or else words to follow the case's id.
func whyNoPass(c agora.Case, run *agora.CaseRun, tree string) string {
	switch {
	case run == nil:
		return "has not been run"
	case run.Merged.Tree != tree:
		return "was run on another tree"
	case run.Merged.Outcome == agora.TestAbsent:
		return "names a test that the report does not have"
	case run.Merged.Outcome == agora.TestSkipped:
		return "was skipped"
	case run.Merged.Outcome == agora.TestKilled:
		return "was killed before it ended"
	case run.Merged.Outcome != agora.TestPassed:
		return "failed"
	case run.Merged.ExitCode == nil || *run.Merged.ExitCode != 0:
		return "passed, but the test command did not exit with 0"
	case c.NewBehavior && run.OnBase == nil:
		return "is for new behaviour, but has not been run on the base"
	case c.NewBehavior && run.OnBase.Outcome == agora.TestPassed:
		return "is for new behaviour, but passes without the change too"
	case c.NewBehavior && !failedByItself(*run.OnBase):
		return "is for new behaviour, but on the base it was " + string(run.OnBase.Outcome) + " and did not fail"
	}
	return ""
}

// failedByItself counts a test that is absent because the command failed, as when
// it does not compile. A run that never started has no exit code.
func failedByItself(run agora.TestRun) bool {
	return run.Outcome == agora.TestFailed || run.Outcome == agora.TestAbsent && run.ExitCode != nil && *run.ExitCode != 0
}
