package testkit

import (
	"context"

	"github.com/agora/agora/pkg/agora"
)

func (s inProcess) RunCreate(ctx context.Context, p agora.RunCreateParams) (agora.Run, error) {
	return forward(ctx, s, agora.Service.RunCreate, p)
}

func (s inProcess) RunGet(ctx context.Context, p agora.RunGetParams) (agora.Run, error) {
	return forward(ctx, s, agora.Service.RunGet, p)
}

func (s inProcess) RunList(ctx context.Context, p agora.RunListParams) (agora.RunList, error) {
	return forward(ctx, s, agora.Service.RunList, p)
}

func (s inProcess) RunReconcile(ctx context.Context, p agora.IDParams) (agora.Run, error) {
	return forward(ctx, s, agora.Service.RunReconcile, p)
}

func (s inProcess) RunCancel(ctx context.Context, p agora.RunCancelParams) (agora.Run, error) {
	return forward(ctx, s, agora.Service.RunCancel, p)
}
