package action

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agora/agora/pkg/agora"
)

// RunText reports on r in full, safely for a terminal. The sides of a conflict
// stand in columns if they fit in width, and otherwise one below the other.
// Agents' text is indented, so it cannot pass for a line of the report.
func RunText(r RunState, width int) string {
	return runText(r, runFindings(r.Run, width))
}

// runText puts the verdict last, where a terminal leaves it in view.
func runText(r RunState, findings string) string {
	var s sheet
	s.field("Run", cell(r.ID))
	s.field("Mode", cell(r.Mode))
	s.field("Prompt", cell(r.Prompt))
	s.field("Task", cell(r.TaskID))
	if findings != "" {
		s.WriteString(strings.TrimSuffix(findings, "\n") + "\n")
	}
	s.section("Members", indented(memberTable(r), 2))
	for _, m := range r.Members {
		if m.Status == agora.Failed {
			s.section("Error of "+MemberName(m), indented(line(string(m.Error), maxCellBytes), 2))
		}
		if ask := r.Live[m.ID].Ask; ask != nil && ask.Size() > 0 {
			s.section(MemberName(m)+" asks", indented(Sanitize(ask.Prompt()), 2))
		}
	}
	s.WriteString("\n")
	s.field("Usage", runUsage(r.Run))
	s.field("Budget", runBudget(r.Budget))
	s.field("Warning", selfReview(r.Run))
	if r.Status.Terminal() {
		s.field("Verified", runVerdict(r.Run))
	}
	s.field("Status", cell(r.Status))
	s.field("Stopped", line(string(r.StopReason), copyBytes))
	return s.text()
}

// MemberName says in one safe line which member m is.
func MemberName(m agora.Member) string { return cell(m.RuntimeTargetRef) + " (" + cell(m.Role) + ")" }

// runFindings is the part of a report whose length the agents decide.
func runFindings(r agora.Run, width int) string {
	if r.Synthesis == nil || !r.Status.Terminal() {
		return ""
	}
	var s sheet
	s.section("Answer", indented(strings.TrimSpace(Sanitize(r.Synthesis.Answer)), 2))
	names := map[string]string{}
	var cited []string
	for _, m := range r.Members {
		names[m.ID] = MemberName(m)
		if e := m.ResultEnvelope; e != nil && len(e.Evidence) > 0 {
			cited = append(cited, names[m.ID], indented(bullets(e.Evidence, evidence), 2))
		}
	}
	var conflicts []string
	for i, c := range r.Synthesis.Conflicts {
		conflicts = append(conflicts, fmt.Sprintf("%d. %s", i+1, conflictText(c, names, width-2)))
	}
	s.section("Conflicts", indented(strings.Join(conflicts, "\n\n"), 2))
	s.section("Agreed", indented(agreements(r), 2))
	s.section("Evidence", indented(cmp.Or(strings.Join(cited, "\n"), "None was cited."), 2))
	return s.String()
}

// agreements lists the synthesis's, which are in lower case, as a member wrote them.
func agreements(r agora.Run) string {
	written := map[string]string{}
	for _, m := range r.Members {
		for _, c := range cmp.Or(m.ResultEnvelope, &agora.Envelope{}).Claims {
			written[strings.ToLower(c.Statement)] = c.Statement
		}
	}
	return bullets(r.Synthesis.Agreements, func(agreed string) string { return cmp.Or(written[agreed], agreed) })
}

var conflictTitles = map[agora.ConflictKind]string{
	agora.ClaimConflict:    "The members disagree",
	agora.UnsupportedClaim: "A claim has no evidence",
	agora.EnvironmentDrift: "The members saw different revisions",
}

func conflictText(c agora.Conflict, names map[string]string, width int) string {
	const margin = len("1. ")
	var sides [][]string
	for _, p := range c.Positions {
		side := []string{names[p.MemberID], line(p.Statement, agora.MaxAnswerBytes)}
		if c.Kind == agora.ClaimConflict {
			var ids []string
			for _, id := range p.EvidenceIDs {
				ids = append(ids, strings.TrimPrefix(id, p.MemberID+":"))
			}
			side = append(side, "evidence: "+cmp.Or(cell(agora.Some(ids)), "none"))
		}
		sides = append(sides, side)
	}
	state, body := " (open)", sideBySide(sides, width-margin)
	if c.Resolved {
		state = " (settled)"
	}
	if c.Resolution != "" {
		body += "\nSettled as: " + line(c.Resolution, agora.MaxAnswerBytes)
	}
	return cmp.Or(conflictTitles[c.Kind], cell(c.Kind)) + state + "\n" + indented(body, margin)
}

func memberTable(r RunState) string {
	if len(r.Members) == 0 {
		return ""
	}
	rows := [][]string{{"AGENT", "ROLE", "DISPATCH", "TIME", "TOKENS", "STATUS"}}
	for _, m := range r.Members {
		took, tokens := "", "unknown"
		if m.CompletedAt != 0 && m.StartedAt != 0 {
			took = m.CompletedAt.Std().Sub(m.StartedAt.Std()).Round(100 * time.Millisecond).String()
		}
		if m.Usage != nil && m.Usage.TotalTokens != nil {
			tokens = fmt.Sprint(*m.Usage.TotalTokens)
		}
		rows = append(rows, []string{m.RuntimeTargetRef, string(m.Role), ShortID(m.DispatchID), took, tokens, r.Doing(m)})
	}
	return Table(rows)
}

func runUsage(r agora.Run) string {
	return strings.Join([]string{
		spent("tokens", "%d", r.Usage.TotalTokens, r.KnownUsage.TotalTokens),
		spent("tool calls", "%d", r.Usage.ToolCalls, r.KnownUsage.ToolCalls),
		spent("cost", "$%.4f", r.Usage.CostUSD, r.KnownUsage.CostUSD),
	}, ", ")
}

// spent words a total that all, some or none of the members reported.
func spent[N int64 | float64](what, format string, all, some *N) string {
	switch {
	case all != nil:
		return what + " " + fmt.Sprintf(format, *all)
	case some != nil:
		return what + " at least " + fmt.Sprintf(format, *some)
	default:
		return what + " unknown"
	}
}

func runBudget(b agora.Budget) string {
	text := fmt.Sprintf("agents %d, dispatches %d, time %s", b.MaxAgents, b.MaxDispatches, time.Duration(b.MaxWallClockSeconds)*time.Second)
	if b.MaxTokens != nil {
		text += fmt.Sprintf(", tokens %d", *b.MaxTokens)
	}
	if b.MaxToolCalls != nil {
		text += fmt.Sprintf(", tool calls %d", *b.MaxToolCalls)
	}
	if b.MaxCostUSD != nil {
		text += fmt.Sprintf(", cost $%.4f", *b.MaxCostUSD)
	}
	return text
}

func selfReview(r agora.Run) string {
	if i := slices.IndexFunc(r.Members, func(m agora.Member) bool { return m.SelfReview }); i >= 0 {
		return "self-review: " + MemberName(r.Members[i]) + " judges work that it did itself"
	}
	return ""
}

func runVerdict(r agora.Run) string {
	s := r.Synthesis
	switch {
	case s == nil:
		return "no: there is no result"
	case !s.Verified:
		return strings.TrimSuffix("no: "+line(s.UnverifiedReason, copyBytes), ": ")
	}
	judge := "the verifier"
	if i := slices.IndexFunc(r.Members, func(m agora.Member) bool { return m.Round > 1 }); i >= 0 {
		judge = MemberName(r.Members[i])
	}
	if len(s.Conflicts) == 0 {
		return "yes: " + judge + " cited evidence, and there was no conflict"
	}
	return "yes: " + judge + " settled every conflict with evidence"
}

func runTable(runs []agora.Run) string {
	if len(runs) == 0 {
		return ""
	}
	rows := [][]string{{"ID", "MODE", "STATUS", "CREATED", "PROMPT"}}
	for _, r := range runs {
		status := string(r.Status)
		if r.Synthesis != nil && r.Synthesis.Verified {
			status += " (verified)"
		}
		rows = append(rows, []string{ShortRunID(r.ID), string(r.Mode), status, age(r.CreatedAt), line(r.Prompt, maxPromptBytes)})
	}
	return Table(rows)
}
