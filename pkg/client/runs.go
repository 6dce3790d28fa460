package client

import (
	"context"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/api/route"
)

// RunCreate implements [agora.Service].
func (c *Client) RunCreate(ctx context.Context, p agora.RunCreateParams) (agora.Run, error) {
	return call(ctx, c, route.RunCreate, p)
}

// RunGet implements [agora.Service].
func (c *Client) RunGet(ctx context.Context, p agora.RunGetParams) (agora.Run, error) {
	return call(ctx, c, route.RunGet, p)
}

// RunList implements [agora.Service].
func (c *Client) RunList(ctx context.Context, p agora.RunListParams) (agora.RunList, error) {
	return call(ctx, c, route.RunList, p)
}

// RunReconcile implements [agora.Service].
func (c *Client) RunReconcile(ctx context.Context, p agora.IDParams) (agora.Run, error) {
	return call(ctx, c, route.RunReconcile, p)
}

// RunCancel implements [agora.Service].
func (c *Client) RunCancel(ctx context.Context, p agora.RunCancelParams) (agora.Run, error) {
	return call(ctx, c, route.RunCancel, p)
}

// ScorecardList implements [agora.Service].
func (c *Client) ScorecardList(ctx context.Context, p agora.ScorecardListParams) (agora.ScorecardList, error) {
	return call(ctx, c, route.ScorecardList, p)
}
