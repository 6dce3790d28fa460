package client

import (
	"context"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/api/route"
)

// MergePropose implements [agora.Service].
func (c *Client) MergePropose(ctx context.Context, p agora.MergeRequest) (agora.Merge, error) {
	return call(ctx, c, route.MergePropose, p)
}

// MergeList implements [agora.Service].
func (c *Client) MergeList(ctx context.Context, p agora.MergeListParams) (agora.MergeList, error) {
	return call(ctx, c, route.MergeList, p)
}

// MergeGet implements [agora.Service].
func (c *Client) MergeGet(ctx context.Context, p agora.IDParams) (agora.Merge, error) {
	return call(ctx, c, route.MergeGet, p)
}

// MergeDecide implements [agora.Service].
func (c *Client) MergeDecide(ctx context.Context, p agora.MergeDecideParams) (agora.Merge, error) {
	return call(ctx, c, route.MergeDecide, p)
}

// MergeExecute implements [agora.Service].
func (c *Client) MergeExecute(ctx context.Context, p agora.IDParams) (agora.Merge, error) {
	return call(ctx, c, route.MergeExecute, p)
}

// MergeBegin implements [agora.Service].
func (c *Client) MergeBegin(ctx context.Context, p agora.MergeBeginParams) (agora.MergeClaim, error) {
	return call(ctx, c, route.MergeBegin, p)
}

// MergeFinish implements [agora.Service].
func (c *Client) MergeFinish(ctx context.Context, p agora.MergeFinishParams) (agora.Merge, error) {
	return call(ctx, c, route.MergeFinish, p)
}
