package client

import (
	"context"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/api/route"
)

// ScorecardList implements [agora.Service].
func (c *Client) ScorecardList(ctx context.Context, p agora.ScorecardListParams) (agora.ScorecardList, error) {
	return call(ctx, c, route.ScorecardList, p)
}
