package testkit

import (
	"context"

	"github.com/agora/agora/pkg/agora"
)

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
