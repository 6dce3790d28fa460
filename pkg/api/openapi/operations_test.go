package openapi_test

import (
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
)

func governOperations(t *testing.T, s, human agora.Service) {
	ctx := t.Context()
	agent := agora.MainAgent{Checkout: agora.Checkout{NodeID: "n", Root: "/operations"}, SessionID: "s", ProjectFile: []byte(
		`{"project": {"id": "p"}, "authority": {"coordinator_write": "protected", "protected_paths": ["src/"]}}`)}
	id := check.Must(s.OperationBegin(ctx, agora.OperationBeginParams{MainAgent: agent, Reason: "r"})).ID
	assessment := agora.Assessment{ChangeKind: "document", BehaviorSummary: "s", TargetPaths: []string{"docs/"}}
	consent := check.Must(s.ConsentRequest(ctx, agora.ConsentRequestParams{OperationID: id, Path: "src/a", Reason: "r"}))
	decided := func() int {
		return len(check.Must(s.ConsentList(ctx, agora.ConsentListParams{Decided: true})).Consents)
	}
	before := decided()
	check.Must(human.ConsentDecide(ctx, agora.ConsentDecideParams{ID: consent.ID, Verdict: agora.Allow, Comment: "c"}))
	if after := decided(); after != before+1 {
		t.Errorf("%d consents were decided, and then %d", before, after)
	}
	check.Must(s.ConsentGet(ctx, agora.ConsentGetParams{ID: consent.ID, WaitMS: 1}))
	check.Must(s.ConsentList(ctx, agora.ConsentListParams{Status: agora.AskAllowed}))
	check.Must(s.ExemptionSpend(ctx, agora.ExemptionSpendParams{OperationID: id, Path: "src/a"}))
	check.Must(s.OperationAssess(ctx, agora.OperationAssessParams{OperationID: id, MainAgent: agora.MainAgent{SessionID: "s"}, Assessment: assessment}))
	check.Must(s.OperationLease(ctx, agora.OperationLeaseParams{ID: id, Resources: []string{"r"}}))
	check.Must(s.OperationWitness(ctx, agora.OperationWitnessParams{ID: id, Coverage: agora.WitnessPartial, ChangedPaths: []string{"b"}, Note: "n"}))
	check.Must(s.LeaseList(ctx, agora.LeaseListParams{NodeID: "n"}))
	check.Must(s.OperationGet(ctx, agora.OperationGetParams{ID: id}))
	check.Must(s.OperationEnd(ctx, agora.OperationEndParams{ID: id, Reason: "r"}))
	check.Must(s.GovernAuditList(ctx, agora.GovernAuditListParams{OperationID: id}))
}
