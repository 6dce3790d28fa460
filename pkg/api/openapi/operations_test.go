package openapi_test

import (
	"testing"

	"github.com/agora/agora/pkg/agora"
)

func governOperations(t *testing.T, s, human agora.Service) {
	ctx := t.Context()
	agent := agora.MainAgent{Checkout: agora.Checkout{NodeID: "n", Root: "/operations"}, SessionID: "s", ProjectFile: []byte(
		`{"project": {"id": "p"}, "authority": {"coordinator_write": "protected", "protected_paths": ["src/"]}}`)}
	id := must(s.OperationBegin(ctx, agora.OperationBeginParams{MainAgent: agent, Reason: "r"})).ID
	assessment := agora.Assessment{ChangeKind: "document", BehaviorSummary: "s", TargetPaths: []string{"docs/"}}
	consent := must(s.ConsentRequest(ctx, agora.ConsentRequestParams{OperationID: id, Path: "src/a", Reason: "r"}))
	must(human.ConsentDecide(ctx, agora.ConsentDecideParams{ID: consent.ID, Verdict: agora.Allow, Comment: "c"}))
	must(s.ConsentGet(ctx, agora.ConsentGetParams{ID: consent.ID, WaitMS: 1}))
	must(s.ConsentList(ctx, agora.ConsentListParams{Status: agora.AskAllowed}))
	must(s.ExemptionSpend(ctx, agora.ExemptionSpendParams{OperationID: id, Path: "src/a"}))
	must(s.OperationAssess(ctx, agora.OperationAssessParams{OperationID: id, MainAgent: agora.MainAgent{SessionID: "s"}, Assessment: assessment}))
	must(s.OperationLease(ctx, agora.OperationLeaseParams{ID: id, Resources: []string{"r"}}))
	must(s.OperationWitness(ctx, agora.OperationWitnessParams{ID: id, Coverage: agora.WitnessPartial, ChangedPaths: []string{"b"}, Note: "n"}))
	must(s.LeaseList(ctx, agora.LeaseListParams{NodeID: "n"}))
	must(s.OperationGet(ctx, agora.OperationGetParams{ID: id}))
	must(s.OperationEnd(ctx, agora.OperationEndParams{ID: id, Reason: "r"}))
	must(s.GovernAuditList(ctx, agora.GovernAuditListParams{OperationID: id}))
}
