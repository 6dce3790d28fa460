package openapi_test

import (
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

// governTask takes a task with designers as far as publishing, and cancels it there.
func governTask(t *testing.T, s, human agora.Service) {
	ctx, beat, commit := t.Context(), testkit.Heartbeat("g", "a"), strings.Repeat("a", 40)
	beat.Agents[0].Features = []agora.Feature{agora.FeatureGoverned, agora.FeatureToolLimits, agora.FeatureTimeLimit}
	check.Must(s.NodeHeartbeat(ctx, beat))
	o := check.Must(s.OperationAssess(ctx, agora.OperationAssessParams{
		MainAgent: agora.MainAgent{Checkout: agora.Checkout{NodeID: "g", Root: "/tasks"}, ProjectFile: []byte(
			`{"project": {"id": "p"}, "tests": {"command": ["go", "test", "-json", "-run", "{test}"], "format": "go-json"}}`)},
		Assessment: agora.Assessment{ChangeKind: "behavior", BehaviorSummary: "s", TargetPaths: []string{"a"}, ComplexityReasons: []agora.Ground{{Kind: "cross_module", Basis: "b"}}},
	}))
	allow := func(id string) {
		check.Must(human.ConsentDecide(ctx, agora.ConsentDecideParams{ID: id, Verdict: agora.Allow}))
	}
	allow(check.Must(s.ConsentRequest(ctx, agora.ConsentRequestParams{OperationID: o.ID})).ID)
	task := check.Must(s.GovernedCreate(ctx, agora.GovernedCreateParams{
		OperationID: o.ID, Requirement: agora.Requirement{Text: "r", Criteria: []agora.Criterion{{ID: "A", Text: "a"}}},
		Plan: agora.StepGraph{Nodes: []agora.StepSpec{{ID: "b", Objective: "o", WriteScope: []string{"a"}}, {ID: "d", Objective: "o", Role: agora.RoleTestDesign}}},
	}))
	check.Must(s.GovernedReopen(ctx, agora.GovernedReopenParams{ID: task.ID, StepID: "b", Reason: "r"}))
	check.Must(s.GovernedRevise(ctx, agora.GovernedReviseParams{ID: task.ID, Plan: true, Reason: "r"}))
	allow(task.Consent.ID)
	claim := func() *agora.Dispatch {
		return check.Must(s.DispatchClaim(ctx, agora.DispatchClaimParams{NodeID: "g", InstanceID: beat.InstanceID})).Dispatch
	}
	finish := func(d *agora.Dispatch) {
		var parts []agora.DesignPart
		for _, level := range []string{"architecture", "detail"} {
			parts = append(parts, agora.DesignPart{Artifact: strings.Replace(string(d.Step.Role), "design", level, 1), Content: "c", Traceability: []agora.Trace{{Criteria: "A", Where: "w"}}})
		}
		outcome := testkit.Answer("done")
		outcome.Result = agora.ObjectOf(map[string]any{"step": agora.StepResult{
			Commit: commit, Tree: commit, ChangedPaths: []string{"a"},
			Runs: []agora.CaseRun{{CaseID: "c", Merged: agora.TestRun{Tree: commit, Outcome: agora.TestPassed, ExitCode: new(0)}}},
			Report: agora.ObjectOf(map[string]any{"status": "completed", "summary": "s", "blocking_issues": []string{}, "parts": parts,
				"plan": agora.Plan{Cases: []agora.Case{{ID: "c", Covers: []string{"A"}, Type: agora.Positive, Test: "TestA", Expect: "e"}}}}),
		}})
		check.Must(s.DispatchComplete(ctx, agora.DispatchCompleteParams{Fence: d.Fence(), Outcome: outcome}))
	}
	finishAll := func() {
		for d := claim(); d != nil; d = claim() {
			finish(d)
		}
	}
	finish(claim())
	designer := claim()
	helper := check.Must(s.ExpertStart(ctx, agora.ExpertStartParams{ParentID: designer.ID, Question: "q"}))
	check.Must(s.ExpertGet(ctx, agora.ExpertGetParams{ID: helper.ID, ParentID: designer.ID}))
	finish(designer)
	finishAll()
	task = check.Must(s.GovernedGet(ctx, agora.GovernedGetParams{ID: task.ID, AfterVersion: 1, WaitMS: 1}))
	check.Must(s.GovernedDesign(ctx, agora.GovernedDesignParams{ID: task.ID, DesignID: task.Design.ID, Action: agora.ApproveDesign, Reason: "r"}))
	finishAll()
	check.Must(s.GovernedComplete(ctx, agora.GovernedCompleteParams{ID: task.ID, WaitMS: 1}))
	check.Must(s.GovernedList(ctx, agora.GovernedListParams{Status: agora.GovernedRunning}))
	check.Must(s.GovernedCancel(ctx, agora.GovernedCancelParams{ID: task.ID, Reason: "r"}))
	check.Must(s.NodeRemove(ctx, agora.NodeRemoveParams{NodeID: "g"}))
}
