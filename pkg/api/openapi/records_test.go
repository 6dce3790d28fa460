package openapi_test

import (
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
)

func keepRecords(t *testing.T, s agora.Service) {
	ctx := t.Context()
	label := agora.ArtifactLabel{Name: "n", Kind: "k", MediaType: "text/html", OwnerKind: "other", OwnerRef: "r", Metadata: details}
	artifact := agora.IDParams{ID: check.Must(s.ArtifactPut(ctx, agora.ArtifactPutParams{ArtifactLabel: label, ContentBase64: "YQ=="})).ID}
	check.Must(s.ArtifactList(ctx, agora.ArtifactListParams{OwnerKind: "other", OwnerRef: "r"}))
	check.Must(s.ArtifactContent(ctx, artifact))
	note := agora.MemoryNote{
		Scope: agora.MemoryDecision, Content: "c", Visibility: agora.VisibilityShared, Source: agora.MemorySource{Kind: "agent", Ref: "r"},
		MemoryKeys: agora.MemoryKeys{OwnerRef: "o", ProjectID: "p"}, ArtifactIDs: []string{artifact.ID}, Metadata: details,
	}
	memory := agora.IDParams{ID: check.Must(s.MemoryAdd(ctx, agora.MemoryAddParams{MemoryNote: note, TTLSeconds: new(60)})).ID}
	check.Must(s.MemoryQuery(ctx, agora.MemoryQueryParams{Scopes: agora.MemoryScopes(), MemoryKeys: note.MemoryKeys, Limit: 5}))
	check.Must(s.MemoryGet(ctx, memory))
	check.Must(s.MemoryDelete(ctx, memory))
	check.Must(s.ArtifactDelete(ctx, artifact))
}
