package client

import (
	"context"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/api/route"
)

// OperationBegin implements [agora.Service].
func (c *Client) OperationBegin(ctx context.Context, p agora.OperationBeginParams) (agora.Operation, error) {
	return call(ctx, c, route.OperationBegin, p)
}

// OperationAssess implements [agora.Service].
func (c *Client) OperationAssess(ctx context.Context, p agora.OperationAssessParams) (agora.Operation, error) {
	return call(ctx, c, route.OperationAssess, p)
}

// OperationGet implements [agora.Service].
func (c *Client) OperationGet(ctx context.Context, p agora.OperationGetParams) (agora.Operation, error) {
	return call(ctx, c, route.OperationGet, p)
}

// OperationEnd implements [agora.Service].
func (c *Client) OperationEnd(ctx context.Context, p agora.OperationEndParams) (agora.Operation, error) {
	return call(ctx, c, route.OperationEnd, p)
}

// OperationLease implements [agora.Service].
func (c *Client) OperationLease(ctx context.Context, p agora.OperationLeaseParams) (agora.Operation, error) {
	return call(ctx, c, route.OperationLease, p)
}

// OperationWitness implements [agora.Service].
func (c *Client) OperationWitness(ctx context.Context, p agora.OperationWitnessParams) (agora.Witness, error) {
	return call(ctx, c, route.OperationWitness, p)
}

// ExemptionSpend implements [agora.Service].
func (c *Client) ExemptionSpend(ctx context.Context, p agora.ExemptionSpendParams) (agora.Consent, error) {
	return call(ctx, c, route.ExemptionSpend, p)
}

// ConsentRequest implements [agora.Service].
func (c *Client) ConsentRequest(ctx context.Context, p agora.ConsentRequestParams) (agora.Consent, error) {
	return call(ctx, c, route.ConsentRequest, p)
}

// ConsentList implements [agora.Service].
func (c *Client) ConsentList(ctx context.Context, p agora.ConsentListParams) (agora.ConsentList, error) {
	return call(ctx, c, route.ConsentList, p)
}

// ConsentGet implements [agora.Service].
func (c *Client) ConsentGet(ctx context.Context, p agora.ConsentGetParams) (agora.Consent, error) {
	return call(ctx, c, route.ConsentGet, p)
}

// ConsentDecide implements [agora.Service].
func (c *Client) ConsentDecide(ctx context.Context, p agora.ConsentDecideParams) (agora.Consent, error) {
	return call(ctx, c, route.ConsentDecide, p)
}

// LeaseList implements [agora.Service].
func (c *Client) LeaseList(ctx context.Context, p agora.LeaseListParams) (agora.LeaseList, error) {
	return call(ctx, c, route.LeaseList, p)
}

// GovernAuditList implements [agora.Service].
func (c *Client) GovernAuditList(ctx context.Context, p agora.GovernAuditListParams) (agora.GovernAuditList, error) {
	return call(ctx, c, route.GovernAuditList, p)
}
