package govern

import (
	"errors"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/project"
	"github.com/agora/agora/pkg/testkit/check"
)

// Each input of the sample task has a word in capitals, by which a test finds it in a prompt.

func sampleProject(execution string) *project.Project {
	return check.Must(project.Parse([]byte(`{"project": {"id": "shop"}, "execution": {` + execution + `},
		"engineering": {"rule": "POLICY"}, "verification_context": {"note": "CONTEXT"},
		"tests": {"command": ["go", "test", "-json", "-run", "{test}", "./..."], "format": "go-json"}}`)))
}

func sampleRequirement() agora.Requirement {
	return agora.Requirement{Text: "REQUIREMENT", Criteria: []agora.Criterion{{ID: "AC1", Text: "adds"}, {ID: "AC2", Text: "refuses overflow"}}}
}

func sampleContract() agora.Contract {
	return agora.Contract{Name: "CONTRACT", Covers: []string{"AC1", "AC2"}, Operations: []agora.ContractOperation{
		{Name: "Add", Signature: "Add(a, b int) int", Behavior: "adds", Covers: []string{"AC1"}},
		{Name: "Check", Signature: "Check(a, b int) error", Behavior: "checks", Covers: []string{"AC2"}},
	}}
}

func sampleParts() (parts []agora.DesignPart) {
	for _, artifact := range []string{"software_architecture", "software_detail", "test_architecture", "test_detail"} {
		parts = append(parts, agora.DesignPart{Artifact: artifact, Content: strings.ToUpper(artifact),
			Traceability: []agora.Trace{{Criteria: "AC1", Where: "1"}, {Criteria: "AC2", Where: "2"}}})
	}
	return parts
}

func samplePlan() agora.Plan {
	return agora.Plan{Cases: []agora.Case{
		{ID: "C1", Covers: []string{"AC1"}, Type: agora.Positive, Test: "TestNAME", NewBehavior: true, Expect: "EXPECTATION"},
		{ID: "C2", Covers: []string{"AC2"}, Type: agora.Positive, Test: "TestOverflow", Expect: "an error"},
		{ID: "C3", Covers: []string{"AC1", "AC2"}, Type: agora.Falsification, Test: "TestWraps", ExpectFailure: "it wraps"},
	}}
}

// sampleTask is of high risk, and all its cases have passed.
func sampleTask() *agora.GovernedTask {
	task := &agora.GovernedTask{ID: "gac-1", Mode: agora.HighRiskTask, Requirement: check.Must(freezeRequirement(sampleRequirement()))}
	task.Contract = new(check.Must(freezeContract(sampleContract(), task.Requirement)))
	task.Design = new(check.Must(freezeDesign(task, sampleParts())))
	task.Plan = new(check.Must(freezePlan(task, sampleProject(""), samplePlan())))
	task.Verification = &agora.Verification{Tree: "TREE", PlanID: task.Plan.ID, Findings: &agora.Findings{Summary: "FINDINGS"}}
	for _, c := range task.Plan.Cases {
		run := agora.CaseRun{CaseID: c.ID, Merged: agora.TestRun{Tree: "TREE", Outcome: agora.TestPassed, ExitCode: new(0), Output: "OUTPUT"}}
		if c.NewBehavior {
			run.OnBase = &agora.TestRun{Tree: "base", Outcome: agora.TestFailed, ExitCode: new(1)}
		}
		task.Verification.Runs = append(task.Verification.Runs, run)
	}
	for _, role := range []agora.StepRole{agora.RoleBuilder, agora.RoleTestBuilder} {
		task.Steps = append(task.Steps, agora.TaskStep{StepSpec: agora.StepSpec{ID: string(role), Role: role}, Summary: "BOAST", ChangedPaths: []string{"CHANGED.go"}})
	}
	return task
}

func wantFault(t *testing.T, err error, want string) {
	t.Helper()
	if !errors.Is(err, agora.ErrInvalid) || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an invalid input with %q", err, want)
	}
}
