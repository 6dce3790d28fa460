package govern_test

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

const taskProject = `{"project": {"id": "calc"}, "risk": {"high_risk_paths": ["src/core/"]}, "authority": {"test_paths": ["test/"]},
	"tests": {"command": ["go", "test", "-json", "-run", "{test}", "./..."], "format": "go-json"}}`

type object = map[string]any

// taskRig is a main agent with a node of its own, which the test drives by hand.
type taskRig struct {
	t           *testing.T
	store       *testkit.Store
	main, human agora.Service
	node        *testkit.Worker
	agent       agora.MainAgent
	id          string
	claimed     map[string]agora.Dispatch
	// tree and environment are what the node says of the merged work.
	tree, environment string
}

func hash(of string) string { return agora.ContentHash([]byte(of))[:40] }

// eachTaskStore runs subtests on one store for each database and transport.
func eachTaskStore(t *testing.T, subtests map[string]func(*testing.T, *taskRig)) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		main, human := s.Client("main"), s.Human(agora.RoleAdmin)
		for name, test := range subtests {
			t.Run(name, func(t *testing.T) {
				id := strings.ToLower(rand.Text())
				r := &taskRig{t: t, store: s, main: main, human: human, node: s.Worker(id, "coder"), claimed: map[string]agora.Dispatch{}, tree: hash("tree"), environment: "go1"}
				r.agent = agora.MainAgent{Checkout: agora.Checkout{NodeID: id, Root: "/p"}, SessionID: id, ProjectFile: []byte(taskProject)}
				r.offer(agora.FeatureGoverned, agora.FeatureToolLimits, agora.FeatureTimeLimit, agora.FeatureSteer)
				test(t, r)
			})
		}
	})
}

func (r *taskRig) offer(features ...agora.Feature) {
	r.node.Beat.Agents[0].Features = features
	r.node.Heartbeat()
}

// another returns a second main agent in the same checkout.
func (r *taskRig) another() *taskRig {
	other := *r
	other.agent.SessionID = rand.Text()
	return &other
}

func (r *taskRig) assess(mode agora.Mode, paths ...string) agora.Operation {
	a := agora.Assessment{ChangeKind: "behavior", BehaviorSummary: "Subtract", TargetPaths: paths}
	switch mode {
	case agora.HighRiskTask:
		a.CoreImpacts = []agora.Ground{{Kind: "public_contract", Basis: "it is exported"}}
	case agora.StandardTask:
		a.ComplexityReasons = []agora.Ground{{Kind: "cross_module", Basis: "two packages"}}
	default:
	}
	return check.Must(r.main.OperationAssess(r.t.Context(), agora.OperationAssessParams{MainAgent: r.agent, Assessment: a}))
}

func (r *taskRig) decide(consentID string, verdict agora.Verdict) {
	check.Must(r.human.ConsentDecide(r.t.Context(), agora.ConsentDecideParams{ID: consentID, Verdict: verdict}))
}

// consented returns what creates a task with a builder and a test builder.
func (r *taskRig) consented(mode agora.Mode) agora.GovernedCreateParams {
	o := r.assess(mode, "src/", "test/")
	r.decide(check.Must(r.main.ConsentRequest(r.t.Context(), agora.ConsentRequestParams{OperationID: o.ID})).ID, agora.Allow)
	return agora.GovernedCreateParams{
		OperationID: o.ID,
		Requirement: agora.Requirement{Text: "Subtract", Criteria: []agora.Criterion{{ID: "AC1", Text: "3 - 1 is 2"}}},
		Contract:    &agora.Contract{Name: "calc", Operations: []agora.ContractOperation{{Name: "Sub", Signature: "Sub(a, b int) int", Behavior: "a - b"}}},
		Plan:        agora.StepGraph{Nodes: []agora.StepSpec{builder("code", "src/"), builder("tests", "test/")}},
	}
}

func builder(id, scope string, after ...string) agora.StepSpec {
	return agora.StepSpec{ID: id, Objective: "Write " + scope, WriteScope: []string{scope}, DependsOn: after}
}

// start creates a task, and confirms its requirement.
func (r *taskRig) start(p agora.GovernedCreateParams) {
	task := check.Must(r.main.GovernedCreate(r.t.Context(), p))
	r.id = task.ID
	r.decide(task.Consent.ID, agora.Allow)
}

func (r *taskRig) task() agora.GovernedTask {
	return check.Must(r.main.GovernedGet(r.t.Context(), agora.GovernedGetParams{ID: r.id}))
}

func (r *taskRig) step(id string) agora.TaskStep {
	steps := r.task().Steps
	return steps[slices.IndexFunc(steps, func(s agora.TaskStep) bool { return s.ID == id })]
}

func (r *taskRig) running() (ids []string) {
	for _, s := range r.task().Steps {
		if s.Status == agora.StepRunning {
			ids = append(ids, s.ID)
		}
	}
	return ids
}

func (r *taskRig) wantRunning(ids ...string) {
	r.t.Helper()
	if got := r.running(); !slices.Equal(got, ids) {
		r.t.Fatalf("running = %v, want %v; due: %+v", got, ids, r.task().Due)
	}
}

func (r *taskRig) wantDue(kind string, parts ...string) agora.GovernedTask {
	r.t.Helper()
	task := r.task()
	if task.Due == nil || task.Due.Kind != kind || task.Status != agora.GovernedDeciding {
		r.t.Fatalf("due = %+v, want %s; steps: %+v", task.Due, kind, task.Steps)
	}
	check.Contains(r.t, task.Due.Text, parts...)
	return task
}

// take returns the claimed dispatch of a running step.
func (r *taskRig) take(stepID string) agora.Dispatch {
	r.t.Helper()
	s := r.step(stepID)
	if s.Status != agora.StepRunning {
		r.t.Fatalf("step = %+v, want it running", s)
	}
	for r.claimed[s.DispatchID].ID == "" {
		d := r.node.Claim()
		r.claimed[d.ID] = d
	}
	return r.claimed[s.DispatchID]
}

func outcomeOf(result agora.StepResult) agora.Outcome {
	outcome := testkit.Answer("done")
	outcome.Result = agora.ObjectOf(object{"step": result})
	return outcome
}

// finish ends a step as a good node and agent would, but for the changes.
func (r *taskRig) finish(stepID string, changes ...func(*agora.StepResult, object)) agora.Dispatch {
	r.t.Helper()
	d := r.take(stepID)
	result, report := r.goodResult(d)
	for _, change := range changes {
		change(&result, report)
	}
	result.Report = agora.ObjectOf(report)
	r.node.Finish(d, outcomeOf(result))
	return d
}

// runTo finishes steps until one of the named runs, or none does.
func (r *taskRig) runTo(stepIDs ...string) {
	r.t.Helper()
	for ids := r.running(); len(ids) > 0 && !slices.ContainsFunc(ids, func(id string) bool { return slices.Contains(stepIDs, id) }); ids = r.running() {
		r.finish(ids[0])
	}
}

func (r *taskRig) goodResult(d agora.Dispatch) (agora.StepResult, object) {
	result := agora.StepResult{Commit: hash(d.ID), Tree: r.tree}
	report := object{"status": "completed", "summary": "done", "blocking_issues": []string{}}
	switch step := d.Step; step.Role {
	case agora.RoleSoftwareDesign, agora.RoleTestDesign:
		var parts []agora.DesignPart
		for _, level := range []string{"architecture", "detail"} {
			parts = append(parts, agora.DesignPart{Artifact: strings.Replace(string(step.Role), "design", level, 1), Content: "by " + d.ID,
				Traceability: []agora.Trace{{Criteria: "AC1", Where: "Sub"}}})
		}
		report["parts"] = parts
	case agora.RoleVerificationDesign:
		report["plan"] = agora.Plan{Cases: []agora.Case{
			{ID: "sub", Covers: []string{"AC1"}, Type: agora.Positive, Test: "TestSub", NewBehavior: true, Expect: "2"},
			{ID: "swap", Covers: []string{"AC1"}, Type: agora.Falsification, Test: "TestSwap", ExpectFailure: "b - a"},
		}}
	case agora.RoleBuilder, agora.RoleTestBuilder:
		result.ChangedPaths = []string{step.WriteScope[0] + "sub.go"}
	case agora.RoleTestRun:
		result.Environment = r.environment
		for _, c := range step.Cases {
			result.Runs = append(result.Runs, agora.CaseRun{CaseID: c.ID, Merged: agora.TestRun{Tree: r.tree, Outcome: agora.TestPassed, ExitCode: new(0)},
				OnBase: &agora.TestRun{Outcome: agora.TestFailed, ExitCode: new(1)}})
		}
	case agora.RoleReview:
		report["engineering_quality"] = object{"reuse": "ok", "duplication": "ok", "unnecessary_abstraction": "ok", "change_scope": "ok", "dependency": "ok"}
	case agora.RolePublish:
		result.ProjectBranch, result.ProjectHead, result.DiffSummary = "main", hash("head"), "2 files changed"
	default:
	}
	return result, report
}

func says(key string, value any) func(*agora.StepResult, object) {
	return func(_ *agora.StepResult, report object) { report[key] = value }
}

func subFails(result *agora.StepResult, _ object) {
	run := &result.Runs[0].Merged
	run.Outcome, run.ExitCode, run.Output = agora.TestFailed, new(1), "got 4, want 2"
}

func (r *taskRig) design(action agora.DesignAction, designID string) error {
	return check.Err(r.main.GovernedDesign(r.t.Context(), agora.GovernedDesignParams{ID: r.id, DesignID: designID, Action: action, Reason: "for overflow"}))
}

// approved takes a high-risk task to where its builders run.
func (r *taskRig) approved() {
	r.start(r.consented(agora.HighRiskTask))
	r.runTo()
	check.OK(r.t, r.design(agora.ApproveDesign, r.wantDue(agora.DueDesign).Design.ID))
}

func (r *taskRig) reopen(stepID string) error {
	return check.Err(r.main.GovernedReopen(r.t.Context(), agora.GovernedReopenParams{ID: r.id, StepID: stepID, Reason: "look again"}))
}

func (r *taskRig) complete() error {
	return check.Err(r.main.GovernedComplete(r.t.Context(), agora.GovernedCompleteParams{ID: r.id}))
}

func (r *taskRig) trail() (text string) {
	for _, e := range check.Must(r.main.GovernAuditList(r.t.Context(), agora.GovernAuditListParams{TaskID: r.id})).Events {
		text += fmt.Sprintf("%s %s %s\n", e.Type, e.By, e.Detail)
	}
	return text
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Fatalf("%s = %v, want %v", what, got, want)
	}
}
