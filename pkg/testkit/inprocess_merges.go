package testkit

import (
	"context"

	"github.com/agora/agora/pkg/agora"
)

func (s inProcess) MergePropose(ctx context.Context, p agora.MergeRequest) (agora.Merge, error) {
	return forward(ctx, s, agora.Service.MergePropose, p)
}

func (s inProcess) MergeList(ctx context.Context, p agora.MergeListParams) (agora.MergeList, error) {
	return forward(ctx, s, agora.Service.MergeList, p)
}

func (s inProcess) MergeGet(ctx context.Context, p agora.IDParams) (agora.Merge, error) {
	return forward(ctx, s, agora.Service.MergeGet, p)
}

func (s inProcess) MergeDecide(ctx context.Context, p agora.MergeDecideParams) (agora.Merge, error) {
	return forward(ctx, s, agora.Service.MergeDecide, p)
}

func (s inProcess) MergeExecute(ctx context.Context, p agora.IDParams) (agora.Merge, error) {
	return forward(ctx, s, agora.Service.MergeExecute, p)
}

func (s inProcess) MergeBegin(ctx context.Context, p agora.MergeBeginParams) (agora.MergeClaim, error) {
	return forward(ctx, s, agora.Service.MergeBegin, p)
}

func (s inProcess) MergeFinish(ctx context.Context, p agora.MergeFinishParams) (agora.Merge, error) {
	return forward(ctx, s, agora.Service.MergeFinish, p)
}
