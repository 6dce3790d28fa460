package testkit

import (
	"context"

	"github.com/agora/agora/pkg/agora"
)

func (s inProcess) ExpertStart(ctx context.Context, p agora.ExpertStartParams) (agora.Expert, error) {
	return forward(ctx, s, agora.Service.ExpertStart, p)
}

func (s inProcess) ExpertGet(ctx context.Context, p agora.ExpertGetParams) (agora.Expert, error) {
	return forward(ctx, s, agora.Service.ExpertGet, p)
}
