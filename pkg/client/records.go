package client

import (
	"context"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/api/route"
)

// ArtifactContent implements [agora.Service]. It hashes what arrives, so that
// nothing on the way can change the bytes unnoticed.
func (c *Client) ArtifactContent(ctx context.Context, p agora.IDParams) (agora.ArtifactContent, error) {
	a, err := c.ArtifactGet(ctx, p)
	if err != nil {
		return agora.ArtifactContent{}, err
	}
	body, err := c.send(ctx, route.ArtifactContent, &p)
	if err != nil {
		return agora.ArtifactContent{}, err
	}
	defer body.Close()
	content, err := body.readAll(agora.MaxArtifactBytes)
	if err != nil {
		return agora.ArtifactContent{}, c.failed(err)
	}
	if agora.ContentHash(content) != a.SHA256 {
		return agora.ArtifactContent{}, agora.Errorf(agora.ErrUnavailable,
			"the bytes that came from %s do not have the SHA-256 of artifact %s; check any proxy in front of the server", body.serverURL, p.ID)
	}
	return agora.ArtifactContent{Artifact: a, Bytes: content}, nil
}

// ArtifactPut implements [agora.Service].
func (c *Client) ArtifactPut(ctx context.Context, p agora.ArtifactPutParams) (agora.Artifact, error) {
	return call(ctx, c, route.ArtifactPut, p)
}

// ArtifactList implements [agora.Service].
func (c *Client) ArtifactList(ctx context.Context, p agora.ArtifactListParams) (agora.ArtifactList, error) {
	return call(ctx, c, route.ArtifactList, p)
}

// ArtifactGet implements [agora.Service].
func (c *Client) ArtifactGet(ctx context.Context, p agora.IDParams) (agora.Artifact, error) {
	return call(ctx, c, route.ArtifactGet, p)
}

// ArtifactDelete implements [agora.Service].
func (c *Client) ArtifactDelete(ctx context.Context, p agora.IDParams) (agora.Artifact, error) {
	return call(ctx, c, route.ArtifactDelete, p)
}

// MemoryAdd implements [agora.Service].
func (c *Client) MemoryAdd(ctx context.Context, p agora.MemoryAddParams) (agora.Memory, error) {
	return call(ctx, c, route.MemoryAdd, p)
}

// MemoryQuery implements [agora.Service].
func (c *Client) MemoryQuery(ctx context.Context, p agora.MemoryQueryParams) (agora.MemoryList, error) {
	return call(ctx, c, route.MemoryQuery, p)
}

// MemoryGet implements [agora.Service].
func (c *Client) MemoryGet(ctx context.Context, p agora.IDParams) (agora.Memory, error) {
	return call(ctx, c, route.MemoryGet, p)
}

// MemoryDelete implements [agora.Service].
func (c *Client) MemoryDelete(ctx context.Context, p agora.IDParams) (agora.Memory, error) {
	return call(ctx, c, route.MemoryDelete, p)
}
