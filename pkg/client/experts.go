package client

import (
	"context"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/api/route"
)

// ExpertStart implements [agora.Service].
func (c *Client) ExpertStart(ctx context.Context, p agora.ExpertStartParams) (agora.Expert, error) {
	return call(ctx, c, route.ExpertStart, p)
}

// ExpertGet implements [agora.Service].
func (c *Client) ExpertGet(ctx context.Context, p agora.ExpertGetParams) (agora.Expert, error) {
	return call(ctx, c, route.ExpertGet, p)
}
