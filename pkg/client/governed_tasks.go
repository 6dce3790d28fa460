package client

import (
	"context"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/api/route"
)

// GovernedCreate implements [agora.Service].
func (c *Client) GovernedCreate(ctx context.Context, p agora.GovernedCreateParams) (agora.GovernedTask, error) {
	return call(ctx, c, route.GovernedCreate, p)
}

// GovernedList implements [agora.Service].
func (c *Client) GovernedList(ctx context.Context, p agora.GovernedListParams) (agora.GovernedList, error) {
	return call(ctx, c, route.GovernedList, p)
}

// GovernedGet implements [agora.Service].
func (c *Client) GovernedGet(ctx context.Context, p agora.GovernedGetParams) (agora.GovernedTask, error) {
	return call(ctx, c, route.GovernedGet, p)
}

// GovernedRevise implements [agora.Service].
func (c *Client) GovernedRevise(ctx context.Context, p agora.GovernedReviseParams) (agora.GovernedTask, error) {
	return call(ctx, c, route.GovernedRevise, p)
}

// GovernedDesign implements [agora.Service].
func (c *Client) GovernedDesign(ctx context.Context, p agora.GovernedDesignParams) (agora.GovernedTask, error) {
	return call(ctx, c, route.GovernedDesign, p)
}

// GovernedReopen implements [agora.Service].
func (c *Client) GovernedReopen(ctx context.Context, p agora.GovernedReopenParams) (agora.GovernedTask, error) {
	return call(ctx, c, route.GovernedReopen, p)
}

// GovernedComplete implements [agora.Service].
func (c *Client) GovernedComplete(ctx context.Context, p agora.GovernedCompleteParams) (agora.GovernedTask, error) {
	return call(ctx, c, route.GovernedComplete, p)
}

// GovernedCancel implements [agora.Service].
func (c *Client) GovernedCancel(ctx context.Context, p agora.GovernedCancelParams) (agora.GovernedTask, error) {
	return call(ctx, c, route.GovernedCancel, p)
}

// ExpertStart implements [agora.Service].
func (c *Client) ExpertStart(ctx context.Context, p agora.ExpertStartParams) (agora.Expert, error) {
	return call(ctx, c, route.ExpertStart, p)
}

// ExpertGet implements [agora.Service].
func (c *Client) ExpertGet(ctx context.Context, p agora.ExpertGetParams) (agora.Expert, error) {
	return call(ctx, c, route.ExpertGet, p)
}
