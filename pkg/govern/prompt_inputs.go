package govern

import (
	"cmp"
	"slices"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/fit"
	"github.com/agora/agora/pkg/mend"
	"github.com/agora/agora/pkg/project"
)

// input is one section of a prompt.
type input struct {
	heading string
	value   any
	// frozen inputs are given whole; their limits see to it that they fit.
	frozen bool
}

// verbatim is one line of JSON from the project file. It is not encoded again, which
// would refuse what that file may have, such as a repeated key.
type verbatim string

func (in input) json() string {
	if text, ok := in.value.(verbatim); ok {
		return cmp.Or(mend.Text(string(text)), "null")
	}
	return string(agora.ObjectOf(in.value))
}

// inputsOf returns all that a role may know of its task. No role is given another's
// summary, and the product's and the tests' sides do not see each other's design.
func inputsOf(task *agora.GovernedTask, step *agora.TaskStep, p *project.Project) []input {
	role := step.Role
	inputs := []input{frozenInput("Requirement", task.Requirement.ID, struct {
		Text     string            `json:"text"`
		Criteria []agora.Criterion `json:"criteria"`
	}{task.Requirement.Text, task.Requirement.Criteria})}
	if task.Contract != nil {
		contract := *task.Contract
		contract.ID = ""
		inputs = append(inputs, frozenInput("Contract", task.Contract.ID, contract))
	}
	// A builder with no test builder beside it writes the tests too.
	testsApart := slices.ContainsFunc(task.Steps, func(s agora.TaskStep) bool { return s.Role == agora.RoleTestBuilder })
	switch {
	case role == agora.RoleTestDesign:
		inputs = append(inputs, testingInputs(p)...)
	case role == agora.RoleVerificationDesign:
		inputs = slices.Concat(inputs, designInput(task, agora.RoleTestDesign), testingInputs(p))
	case role == agora.RoleBuilder && testsApart:
		inputs = slices.Concat(inputs, designInput(task, agora.RoleSoftwareDesign), caseNamesInput(task), testingInputs(p))
	case role == agora.RoleBuilder:
		inputs = slices.Concat(inputs, designInput(task, designers...), planInput(task), testingInputs(p))
	case role == agora.RoleTestBuilder:
		inputs = slices.Concat(inputs, designInput(task, agora.RoleTestDesign), planInput(task), testingInputs(p))
	case role == agora.RoleVerification:
		inputs = slices.Concat(inputs, planInput(task), evidenceInputs(task), outputInputs(task))
	case role == agora.RoleReview:
		inputs = slices.Concat(inputs, designInput(task, designers...), planInput(task), evidenceInputs(task), reviewInputs(task, p))
	}
	return append(inputs, input{heading: "Step", value: struct {
		Objective         string   `json:"objective,omitzero"`
		WriteScope        []string `json:"write_scope"`
		Covers            []string `json:"covers,omitempty"`
		ExpectedArtifacts []string `json:"expected_artifacts,omitempty"`
	}{step.Objective, step.WriteScope, step.Covers, step.ExpectedArtifacts}})
}

func frozenInput(kind, id string, value any) input {
	return input{heading: kind + " " + id, value: value, frozen: true}
}

func designInput(task *agora.GovernedTask, authors ...agora.StepRole) []input {
	if task.Design == nil {
		return nil
	}
	var parts []agora.DesignPart
	for _, role := range authors {
		parts = append(parts, partsBy(role, task.Design.Parts)...)
	}
	return []input{frozenInput("Design", task.Design.ID, withoutAuthors(parts))}
}

func planInput(task *agora.GovernedTask) []input {
	if task.Plan == nil {
		return nil
	}
	return []input{frozenInput("Plan", task.Plan.ID, task.Plan.Cases)}
}

// caseNamesInput leaves out what the cases expect, so that nobody builds to them.
func caseNamesInput(task *agora.GovernedTask) []input {
	if task.Plan == nil {
		return nil
	}
	type name struct {
		ID     string   `json:"id"`
		Test   string   `json:"test"`
		Covers []string `json:"covers"`
	}
	var names []name
	for _, c := range task.Plan.Cases {
		names = append(names, name{c.ID, c.Test, c.Covers})
	}
	return []input{frozenInput("Names of the cases in", task.Plan.ID, names)}
}

func evidenceInputs(task *agora.GovernedTask) []input {
	if task.Verification == nil {
		return nil
	}
	var paths []string
	for _, step := range task.Steps {
		if isBuilder(step.Role) {
			paths = append(paths, step.ChangedPaths...)
		}
	}
	// What failed comes first, since that is what must survive a cut.
	verdicts := caseVerdicts(task)
	verdicts = slices.Concat(
		slices.DeleteFunc(slices.Clone(verdicts), func(v agora.CaseVerdict) bool { return v.Passed }),
		slices.DeleteFunc(verdicts, func(v agora.CaseVerdict) bool { return !v.Passed }))
	return []input{
		{heading: "Evidence on the tree " + agora.Clip(task.Verification.Tree, 64), value: verdicts},
		{heading: "Changed paths", value: agora.SortedSet(paths)},
	}
}

// outputInputs has the runs themselves, each with an even share of room for its output.
func outputInputs(task *agora.GovernedTask) []input {
	if task.Verification == nil {
		return nil
	}
	const allOutputChars = 60_000
	runs := slices.Clone(task.Verification.Runs)
	for i := range runs {
		share := allOutputChars / 2 / len(runs)
		runs[i].Merged.Output = fit.Shorten(runs[i].Merged.Output, share)
		if runs[i].OnBase != nil {
			onBase := *runs[i].OnBase
			onBase.Output = fit.Shorten(onBase.Output, share)
			runs[i].OnBase = &onBase
		}
	}
	return []input{{heading: "Runs", value: runs}}
}

func reviewInputs(task *agora.GovernedTask, p *project.Project) (inputs []input) {
	if v := task.Verification; v != nil && v.Findings != nil {
		inputs = append(inputs, input{heading: "The verifier's findings", value: agora.Findings{
			Summary: v.Findings.Summary, BlockingIssues: v.Findings.BlockingIssues, Failures: v.Findings.Failures,
		}})
	}
	return append(inputs, input{heading: "Engineering policy", value: verbatim(p.Engineering)})
}

func testingInputs(p *project.Project) []input {
	inputs := []input{{heading: "How the project runs a test", value: struct {
		Command []string `json:"command"`
		Naming  string   `json:"naming"`
		Paths   []string `json:"test_paths,omitempty"`
	}{p.Tests.Command, p.Tests.Naming(), p.Authority.TestPaths.Entries()}}}
	if p.Verification.JSON == "" {
		return inputs
	}
	return append(inputs, input{heading: "The project's verification_context", value: verbatim(p.Verification.JSON)})
}
