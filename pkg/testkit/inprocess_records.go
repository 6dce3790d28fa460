package testkit

import (
	"context"

	"github.com/agora/agora/pkg/agora"
)

func (s inProcess) ArtifactPut(ctx context.Context, p agora.ArtifactPutParams) (agora.Artifact, error) {
	return forward(ctx, s, agora.Service.ArtifactPut, p)
}

func (s inProcess) ArtifactList(ctx context.Context, p agora.ArtifactListParams) (agora.ArtifactList, error) {
	return forward(ctx, s, agora.Service.ArtifactList, p)
}

func (s inProcess) ArtifactGet(ctx context.Context, p agora.IDParams) (agora.Artifact, error) {
	return forward(ctx, s, agora.Service.ArtifactGet, p)
}

func (s inProcess) ArtifactContent(ctx context.Context, p agora.IDParams) (agora.ArtifactContent, error) {
	return forward(ctx, s, agora.Service.ArtifactContent, p)
}

func (s inProcess) ArtifactDelete(ctx context.Context, p agora.IDParams) (agora.Artifact, error) {
	return forward(ctx, s, agora.Service.ArtifactDelete, p)
}

func (s inProcess) MemoryAdd(ctx context.Context, p agora.MemoryAddParams) (agora.Memory, error) {
	return forward(ctx, s, agora.Service.MemoryAdd, p)
}

func (s inProcess) MemoryQuery(ctx context.Context, p agora.MemoryQueryParams) (agora.MemoryList, error) {
	return forward(ctx, s, agora.Service.MemoryQuery, p)
}

func (s inProcess) MemoryGet(ctx context.Context, p agora.IDParams) (agora.Memory, error) {
	return forward(ctx, s, agora.Service.MemoryGet, p)
}

func (s inProcess) MemoryDelete(ctx context.Context, p agora.IDParams) (agora.Memory, error) {
	return forward(ctx, s, agora.Service.MemoryDelete, p)
}
