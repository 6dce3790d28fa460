package records_test

import (
	"encoding/base64"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// beside opens the store's database, to see or spoil what is really in it.
func beside(t *testing.T, s *testkit.Store) *store.DB {
	db := check.Must(store.Open(t.Context(), s.Settings.DB, &store.Options{Beside: true}))
	t.Cleanup(func() { check.OK(t, db.Close()) })
	return db
}

func count(t *testing.T, db *store.DB, table string) (n int) {
	check.OK(t, db.Reader(t.Context()).Query(store.SQL(`SELECT count(*) FROM `+table), store.Into(&n)))
	return n
}

func byID(id string) agora.IDParams { return agora.IDParams{ID: id} }

func file(content []byte) agora.ArtifactPutParams {
	return agora.ArtifactPutParams{
		ArtifactLabel: agora.ArtifactLabel{Name: "result.json", Kind: "validation", MediaType: "application/json", OwnerKind: "other", OwnerRef: "r"},
		ContentBase64: base64.StdEncoding.EncodeToString(content),
	}
}

// note returns an entry that claims a human as its source.
func note(content string, scope agora.MemoryScope, visibility agora.Visibility, keys agora.MemoryKeys) agora.MemoryAddParams {
	keys.OwnerRef = "human"
	return agora.MemoryAddParams{MemoryNote: agora.MemoryNote{
		Content: content, Scope: scope, Visibility: visibility, MemoryKeys: keys, Source: agora.MemorySource{Kind: agora.SourceHuman},
	}}
}

func decision(content string) agora.MemoryAddParams {
	return note(content, agora.MemoryDecision, agora.VisibilityShared, agora.MemoryKeys{})
}

func contents(entries []agora.Memory) (all []string) {
	for _, m := range entries {
		all = append(all, m.Content)
	}
	return all
}
