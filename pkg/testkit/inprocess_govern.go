package testkit

import (
	"context"

	"github.com/agora/agora/pkg/agora"
)

// The operations of governed changes.

func (s inProcess) OperationBegin(ctx context.Context, p agora.OperationBeginParams) (agora.Operation, error) {
	return forward(ctx, s, agora.Service.OperationBegin, p)
}

func (s inProcess) OperationAssess(ctx context.Context, p agora.OperationAssessParams) (agora.Operation, error) {
	return forward(ctx, s, agora.Service.OperationAssess, p)
}

func (s inProcess) OperationGet(ctx context.Context, p agora.OperationGetParams) (agora.Operation, error) {
	return forward(ctx, s, agora.Service.OperationGet, p)
}

func (s inProcess) OperationEnd(ctx context.Context, p agora.OperationEndParams) (agora.Operation, error) {
	return forward(ctx, s, agora.Service.OperationEnd, p)
}

func (s inProcess) OperationLease(ctx context.Context, p agora.OperationLeaseParams) (agora.Operation, error) {
	return forward(ctx, s, agora.Service.OperationLease, p)
}

func (s inProcess) OperationWitness(ctx context.Context, p agora.OperationWitnessParams) (agora.Witness, error) {
	return forward(ctx, s, agora.Service.OperationWitness, p)
}

func (s inProcess) ExemptionSpend(ctx context.Context, p agora.ExemptionSpendParams) (agora.Consent, error) {
	return forward(ctx, s, agora.Service.ExemptionSpend, p)
}

func (s inProcess) ConsentRequest(ctx context.Context, p agora.ConsentRequestParams) (agora.Consent, error) {
	return forward(ctx, s, agora.Service.ConsentRequest, p)
}

func (s inProcess) ConsentList(ctx context.Context, p agora.ConsentListParams) (agora.ConsentList, error) {
	return forward(ctx, s, agora.Service.ConsentList, p)
}

func (s inProcess) ConsentGet(ctx context.Context, p agora.ConsentGetParams) (agora.Consent, error) {
	return forward(ctx, s, agora.Service.ConsentGet, p)
}

func (s inProcess) ConsentDecide(ctx context.Context, p agora.ConsentDecideParams) (agora.Consent, error) {
	return forward(ctx, s, agora.Service.ConsentDecide, p)
}

func (s inProcess) LeaseList(ctx context.Context, p agora.LeaseListParams) (agora.LeaseList, error) {
	return forward(ctx, s, agora.Service.LeaseList, p)
}

func (s inProcess) GovernAuditList(ctx context.Context, p agora.GovernAuditListParams) (agora.GovernAuditList, error) {
	return forward(ctx, s, agora.Service.GovernAuditList, p)
}

func (s inProcess) GovernedCreate(ctx context.Context, p agora.GovernedCreateParams) (agora.GovernedTask, error) {
	return forward(ctx, s, agora.Service.GovernedCreate, p)
}

func (s inProcess) GovernedList(ctx context.Context, p agora.GovernedListParams) (agora.GovernedList, error) {
	return forward(ctx, s, agora.Service.GovernedList, p)
}

func (s inProcess) GovernedGet(ctx context.Context, p agora.GovernedGetParams) (agora.GovernedTask, error) {
	return forward(ctx, s, agora.Service.GovernedGet, p)
}

func (s inProcess) GovernedRevise(ctx context.Context, p agora.GovernedReviseParams) (agora.GovernedTask, error) {
	return forward(ctx, s, agora.Service.GovernedRevise, p)
}

func (s inProcess) GovernedDesign(ctx context.Context, p agora.GovernedDesignParams) (agora.GovernedTask, error) {
	return forward(ctx, s, agora.Service.GovernedDesign, p)
}

func (s inProcess) GovernedReopen(ctx context.Context, p agora.GovernedReopenParams) (agora.GovernedTask, error) {
	return forward(ctx, s, agora.Service.GovernedReopen, p)
}

func (s inProcess) GovernedComplete(ctx context.Context, p agora.GovernedCompleteParams) (agora.GovernedTask, error) {
	return forward(ctx, s, agora.Service.GovernedComplete, p)
}

func (s inProcess) GovernedCancel(ctx context.Context, p agora.GovernedCancelParams) (agora.GovernedTask, error) {
	return forward(ctx, s, agora.Service.GovernedCancel, p)
}

func (s inProcess) ExpertStart(ctx context.Context, p agora.ExpertStartParams) (agora.Expert, error) {
	return forward(ctx, s, agora.Service.ExpertStart, p)
}

func (s inProcess) ExpertGet(ctx context.Context, p agora.ExpertGetParams) (agora.Expert, error) {
	return forward(ctx, s, agora.Service.ExpertGet, p)
}
