package dashboard_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

const governedProject = `{"project": {"id": "shop"}, "authority": {"test_paths": ["test/"], "coordinator_write": "protected", "protected_paths": ["src/"]},
	"tests": {"command": ["go", "test", "-json", "-run", "{test}", "./..."], "format": "go-json"}}`

var refundCases = []agora.Case{
	{ID: "C1", Covers: []string{"AC1"}, Type: agora.Positive, Test: "TestPartialRefund", NewBehavior: true, Expect: "30 of 100 leaves 70"},
	{ID: "C2", Covers: []string{"AC2"}, Type: agora.Positive, Test: "TestRefundOverBalance", NewBehavior: true, Expect: "an error"},
	{ID: "C3", Covers: []string{"AC1", "AC2"}, Type: agora.Falsification, Test: "TestTwoRefunds", ExpectFailure: "checks the total, not the balance"},
}

// finishSteps does the next n steps as a node would. The failing case, if any, is put down to the environment.
func finishSteps(w *testkit.Worker, n int, failing string) {
	tree := agora.ContentHash([]byte("tree"))[:40]
	for range n {
		d := w.Claim()
		result := agora.StepResult{Commit: tree, Tree: tree, ProjectBranch: "main", ProjectHead: strings.Repeat("a", 40), DiffSummary: "2 files changed"}
		for _, folder := range d.Step.WriteScope {
			result.ChangedPaths = append(result.ChangedPaths, folder+"refund.go")
		}
		var parts []agora.DesignPart
		for _, level := range []string{"architecture", "detail"} {
			parts = append(parts, agora.DesignPart{Artifact: strings.Replace(string(d.Step.Role), "design", level, 1), Content: "Keep a **ledger**. " + markup,
				Traceability: []agora.Trace{{Criteria: "AC1", Where: "Refund"}, {Criteria: "AC2", Where: "Balance"}}})
		}
		report := map[string]any{
			"status": "completed", "summary": "It does what was asked. " + markup, "parts": parts, "plan": agora.Plan{Cases: refundCases}, "blocking_issues": []string{},
			"engineering_quality": map[string]string{"reuse": "Uses the ledger.", "duplication": "None.", "unnecessary_abstraction": "None.", "change_scope": "Two files.", "dependency": "None added."},
		}
		for _, c := range d.Step.Cases {
			failed := agora.TestRun{Tree: tree, Command: []string{"go", "test", "-run", c.Test}, Outcome: agora.TestFailed, ExitCode: new(1), Output: "--- FAIL: " + markup, DurationMS: 840}
			run := agora.CaseRun{CaseID: c.ID, Merged: failed, OnBase: &failed}
			if c.ID != failing {
				run.Merged.Outcome, run.Merged.ExitCode, run.Merged.Output = agora.TestPassed, new(0), "--- PASS"
			}
			result.Runs = append(result.Runs, run)
		}
		if failing != "" {
			report["failures"] = map[string]string{failing: "build_environment"}
		}
		result.Report = agora.ObjectOf(report)
		outcome := testkit.Answer("done")
		outcome.Result = agora.ObjectOf(map[string]any{"step": result})
		w.Finish(d, outcome)
	}
}

func TestAPersonFollowsAGovernedChangeFromConsentToItsProposal(t *testing.T) {
	t.Parallel()
	s, ctx := startSite(t), t.Context()
	w, main := s.Worker("laptop", "coder"), s.Client("main")
	w.Beat.Agents[0].Features = []agora.Feature{agora.FeatureGoverned, agora.FeatureToolLimits, agora.FeatureTimeLimit}
	w.Heartbeat()
	page := s.open(agora.RoleAdmin, "governed")
	page.Await(`//p[.="No governed tasks yet"]`)
	decide := func(verdict string) { page.Click(`//button[.="` + verdict + `"][not(@disabled)]`) }

	agent := agora.MainAgent{Checkout: agora.Checkout{NodeID: "laptop", Root: "/home/dev/shop"}, SessionID: "s", ProjectFile: []byte(governedProject)}
	exemption := check.Must(main.ConsentRequest(ctx, agora.ConsentRequestParams{MainAgent: agent, Path: "src/version.go", Reason: "<img src=x>"}))
	page.Await(`//nav//span[@class="count"][.="1"]`)
	_, place, _ := strings.Cut(exemption.URL, "/dashboard/")
	page.show(place)
	page.Await(`//article//p[contains(., "src/version.go")][contains(., "<img src=x>")]`)
	decide("Refuse")
	page.Await(`//article[.//span="Denied"][.//dd="admin"]`)

	operation := check.Must(main.OperationAssess(ctx, agora.OperationAssessParams{MainAgent: agent, Assessment: agora.Assessment{
		ChangeKind: "behavior", BehaviorSummary: "Allow partial refunds", TargetPaths: []string{"src/", "test/"},
		CoreImpacts: []agora.Ground{{Kind: "persistence_format", Basis: "the ledger gains an entry type"}},
	}}))
	page.show("")
	page.Await(`//p[.="No decision is waiting"]`)
	check.Must(main.ConsentRequest(ctx, agora.ConsentRequestParams{OperationID: operation.ID}))
	page.Await(`//main[.//p="1 decision is waiting"]//a[.//strong="Start a governed task"]`)
	page.show("approvals")
	page.Await(`//article[contains(., "go test -json")]//button[.="Agree"][not(@disabled)]`)
	page.Await(`//tr[contains(., "src/version.go")][td="Denied"]`)
	page.Shot("consent")
	page.Audit()
	decide("Agree")
	page.Await(`//tr[contains(., "Start a governed task")][td="Allowed"]`)

	id := check.Must(main.GovernedCreate(ctx, agora.GovernedCreateParams{
		OperationID: operation.ID, Name: "partial-refunds",
		Requirement: agora.Requirement{Text: "Refund a part of an order.", Criteria: []agora.Criterion{{ID: "AC1", Text: "A refund lowers the balance"}, {ID: "AC2", Text: markup}}},
		Contract:    &agora.Contract{Name: "refunds", Operations: []agora.ContractOperation{{Name: "Refund", Signature: "Refund(cents int) error", Behavior: "lowers the balance"}}},
		Plan: agora.StepGraph{Nodes: []agora.StepSpec{
			{ID: "ledger", Objective: "Build it", WriteScope: []string{"src/"}}, {ID: "ledger-tests", Objective: "Test it", WriteScope: []string{"test/"}},
		}},
	})).ID
	task := func() agora.GovernedTask { return check.Must(main.GovernedGet(ctx, agora.GovernedGetParams{ID: id})) }
	page.show("governed")
	page.Click(`//tr[td="Requirement to confirm"]//a[.="partial-refunds"]`)
	decide("Agree")
	finishSteps(w, 4, "")
	page.Await(`//h2[.="Design to approve"]`)
	check.Must(main.GovernedDesign(ctx, agora.GovernedDesignParams{ID: id, DesignID: task().Design.ID, Action: agora.ApproveDesign, Reason: "It fits the ledger"}))
	page.Await(fmt.Sprintf(`//a[strong="ledger"][span="Running"][contains(@href, "/dispatches/%s")]`, task().Steps[4].DispatchID))

	finishSteps(w, 4, "C2")
	page.Await(`//h2[.="Repair needed"]`)
	page.Await(`//tr[th//strong="AC1"][th//span="Met"]`)
	page.showsAsText(`//tr/th[.//span="Not met"]`)
	page.Click(`//tr//summary[contains(., "TestRefundOverBalance")]`)
	page.showsAsText(`//div[h3="With the change"][.//span="Exit code 1"]//pre`)
	page.Shot("governed-repair")
	page.Audit()

	check.Must(main.GovernedReopen(ctx, agora.GovernedReopenParams{ID: id, StepID: "test_run", Reason: "The cache is repaired"}))
	finishSteps(w, 3, "")
	check.Must(main.GovernedComplete(ctx, agora.GovernedCompleteParams{ID: id}))
	finishSteps(w, 1, "")
	page.Await(`//li[contains(., "task-completed")]`)
	page.showsAsText(`//section[.//h2="Review"][.//dd="Uses the ledger."]//p`)
	page.Click(`//summary[span/text()="Design"]`)
	page.Click(`//summary[.="Software detail"]`)
	page.Await(`//p[contains(., "It fits the ledger")]`)
	page.switchLanguage()
	page.Await(`//h2[.="验收标准与证据"]`)
	page.Shot("governed-completed-zh")
	page.switchLanguage()
	page.Click(`//a[.="Merge proposal"]`)
	page.at("merges/" + task().ProposalID)
	page.show("governed?status=completed")
	page.Await(`//tr[td="Completed"][td="10/10"]`)
	page.Shot("governed-tasks")
}
