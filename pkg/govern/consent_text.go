package govern

import (
	"fmt"
	"strings"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/project"
)

// Each question here is a consent that is yet to be asked. An agent's words are
// quoted in it, so that they cannot add a line of their own.

var modeMeanings = map[agora.Mode]string{
	agora.DirectEdit:   "a direct edit: the agent writes in your checkout, and nobody verifies it",
	agora.StandardTask: "a standard task: builders work in private checkouts, Agora runs the tests, a verifier judges them, and you decide on the merge",
	agora.HighRiskTask: "a high-risk task: design and test design come first, builders work in private checkouts, Agora runs the tests, " +
		"a verifier and a reviewer judge the work, and you decide on the merge",
}

// modeQuestion asks for the mode that o's assessment comes to, below the given escalations.
// For a task, p must be ready.
func modeQuestion(o agora.Operation, p *project.Project, below []escalation) agora.Consent {
	a := o.Assessment
	c := agora.Consent{Kind: agora.ConsentEscalation, Mode: o.SuggestedMode, Paths: a.TargetPaths}
	if len(below) > 0 || !c.Mode.NeedsTask() {
		c.Kind = agora.ConsentDowngrade
	}
	lines := []string{fmt.Sprintf("Make this change as %s?", modeMeanings[c.Mode]), ""}
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	for _, e := range below {
		add("This is less than the agent asked for before: a %s in %s.", e.mode, quotedList(e.paths))
	}
	add("Project: %q in %q on %s", o.ProjectID, o.Root, o.NodeID)
	add("Change: %q", a.BehaviorSummary)
	for _, g := range a.CoreImpacts {
		add("Core impact (%s): %q", strings.TrimSpace(g.Kind+" "+g.InvariantID), g.Basis)
	}
	for _, g := range a.ComplexityReasons {
		add("Complexity (%s): %q", g.Kind, g.Basis)
	}
	add("May write: %s", quotedList(a.TargetPaths))
	if len(o.HighRiskPaths) > 0 {
		add("Of those, the project marks as high risk: %s", quotedList(o.HighRiskPaths))
	}
	if c.Mode.NeedsTask() {
		c.TestCommand = p.Tests.String()
		add("Will run as tests: %s", c.TestCommand)
		if len(p.Tests.Setup) > 0 {
			add("Will run in each checkout first: %s", project.CommandLine(p.Tests.Setup))
		}
		if len(p.Tests.LinkedFolders) > 0 {
			add("Will link into each checkout: %s", quotedList(p.Tests.LinkedFolders))
		}
	}
	add("project.json: SHA-256 %s", o.ProjectHash)
	c.Text = strings.Join(lines, "\n")
	c.Subject = sha256Of([]any{c.Kind, o.ID, o.Revision, o.AssessmentRef, c.Text})
	return c
}

func exemptionQuestion(o agora.Operation, path, reason string) agora.Consent {
	return agora.Consent{
		Kind: agora.ConsentExemption, Paths: []string{path}, Subject: sha256Of([]any{agora.ConsentExemption, o.ID, path}),
		Text: fmt.Sprintf("Let the agent write once to the protected file %q? Nobody verifies that write.\n\nProject: %q in %q on %s\nReason: %q",
			path, o.ProjectID, o.Root, o.NodeID, reason),
	}
}

func requirementQuestion(t *agora.GovernedTask) agora.Consent {
	lines := []string{"Is this what you want? The work is verified against these criteria and no others.", "", fmt.Sprintf("Requirement: %q", t.Requirement.Text)}
	for _, c := range t.Requirement.Criteria {
		lines = append(lines, fmt.Sprintf("Criterion %q: %q", c.ID, c.Text))
	}
	return agora.Consent{
		Kind: agora.ConsentRequirement, TaskID: t.ID, Mode: t.Mode, Text: strings.Join(lines, "\n"),
		Subject: t.Requirement.ID,
	}
}
