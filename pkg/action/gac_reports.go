package action

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agora/agora/pkg/agora"
)

// textWindow returns the stretch of text that starts at offset, and the offset of
// the rest, or 0.
func textWindow(env Env, text string, offset int) (part string, rest int) {
	start, end := env.part(text, offset)
	if part = text[start:end]; end < len(text) {
		rest = end
	}
	if start > 0 {
		part = "… " + part // it may start within quoted text
	}
	return part, rest
}

func readOnAdvice(rest int, how string) string {
	return fmt.Sprintf("There is more. To read on, %s offset %d.", how, rest)
}

func contractReport(t agora.GovernedTask, advice string) (text, next string) {
	s := governedSheet(t)
	s.section("Contract", cmp.Or(contractText(t.Contract), "None is frozen."))
	return s.text(), advice
}

func contractText(c *agora.Contract) string {
	if c == nil {
		return ""
	}
	parts := []string{c.Name + " (" + c.ID + ")"}
	for _, op := range c.Operations {
		parts = append(parts, op.Name+": "+op.Signature, indented(op.Behavior+labelled("Errors", op.Errors)+labelled("Covers", op.Covers), 2))
	}
	return quoted(strings.Join(parts, "\n") + labelled("Non-goals", c.NonGoals))
}

// labelled returns a further line, if there are items for it.
func labelled(label string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	return "\n" + label + ": " + strings.Join(items, "; ")
}

func planReport(t agora.GovernedTask, advice string) (text, next string) {
	s := governedSheet(t)
	s.section("Verification plan", cmp.Or(planText(t.Plan), "None is frozen yet."))
	return s.text(), advice
}

func planText(p *agora.Plan) string {
	if p == nil {
		return ""
	}
	return cell(p.ID) + "\n" + bullets(p.Cases, caseText)
}

func caseText(c agora.Case) string {
	text := fmt.Sprintf("%s (%s, covers %s) runs %s.", c.ID, c.Type, strings.Join(c.Covers, ", "), c.Test)
	if c.NewBehavior {
		text += " It must fail without the change."
	}
	if c.Expect != "" {
		text += " Expects: " + c.Expect
	}
	if c.ExpectFailure != "" {
		text += " Would catch: " + c.ExpectFailure
	}
	return text
}

// designReport shows all that an approval lets happen.
func designReport(t agora.GovernedTask, advice string) (text, next string) {
	s, d := governedSheet(t), t.Design
	if d == nil {
		s.section("Design", "There is none yet. Only a high-risk task has one.")
		return s.text(), advice
	}
	s.field("Design", cell(d.ID))
	if d.Decision != nil {
		s.field("Decision", cell(d.Decision.Decision)+": "+cell(d.Decision.Reason))
	}
	s.section("Inconsistencies, which keep it from being approved", bullets(d.Inconsistencies, asIs))
	s.section("Requirement", quoted(t.Requirement.Text))
	s.section("Acceptance criteria", bullets(t.Requirement.Criteria, func(c agora.Criterion) string { return c.ID + ": " + c.Text }))
	s.section("Contract", contractText(t.Contract))
	for _, part := range d.Parts {
		name := cell(part.Artifact)
		s.section(name, quoted(part.Content))
		s.section("Traceability of "+name, bullets(part.Traceability, func(t agora.Trace) string { return t.Criteria + ": " + t.Where }))
		s.section("Unresolved in "+name, bullets(part.UnresolvedIssues, func(i agora.OpenIssue) string { return i.Issue + " (" + i.Reason + ")" }))
	}
	s.section("Verification plan", planText(t.Plan))
	builders := slices.DeleteFunc(slices.Clone(t.Steps), func(step agora.TaskStep) bool { return len(step.WriteScope) == 0 })
	s.section("Builders", bullets(builders, func(b agora.TaskStep) string {
		return fmt.Sprintf("%s writes %s: %s", b.ID, strings.Join(b.WriteScope, ", "), b.Objective)
	}))
	if t.Due == nil || t.Due.Kind != agora.DueDesign {
		return s.text(), advice
	}
	return s.text(), fmt.Sprintf(`Decide: call %s, design_id %q, a reason, and design_action "approve", "revise" (the designers get your reason) or "escalate" (it waits while you ask the user).`,
		taskCall(t, "design"), cell(d.ID))
}

func reviewReport(t agora.GovernedTask, advice string) (text, next string) {
	s := governedSheet(t)
	s.findingsOf("Verifier", cmp.Or(t.Verification, &agora.Verification{}).Findings)
	if t.Review != nil || slices.ContainsFunc(t.Steps, func(step agora.TaskStep) bool { return step.Role == agora.RoleReview }) {
		s.findingsOf("Reviewer", t.Review)
	}
	return s.text(), advice
}

func (s *sheet) findingsOf(role string, f *agora.Findings) {
	if f == nil {
		s.section(role, "No report yet.")
		return
	}
	pairs := func(all map[string]string) string {
		return bullets(slices.Sorted(maps.Keys(all)), func(key string) string { return key + ": " + all[key] })
	}
	s.section(role+", on tree "+cell(f.Tree), quoted(f.Summary))
	s.section(role+"'s blocking issues", cmp.Or(bullets(f.BlockingIssues, asIs), "None."))
	s.section("Why cases failed", pairs(f.Failures))
	s.section("Engineering quality", pairs(f.Quality))
}
