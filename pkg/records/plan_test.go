package records

import (
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/store"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/plan"
	"github.com/agora/agora/pkg/testkit/postgres"
)

var quiet = agora.Principal{Name: "client:quiet", Scopes: []agora.Scope{agora.ScopeClient}}

// crowded returns a store in which quiet has the oldest entry of each scope. After
// them come unrelated rows that are all alike, which tempts a planner to scan.
func crowded(t testing.TB, database string, unrelated int) *store.DB {
	location := filepath.Join(t.TempDir(), "store.db")
	if database == "PostgreSQL" {
		location = postgres.Database(t)
	}
	db := check.Must(store.Open(t.Context(), location, nil))
	t.Cleanup(func() { check.OK(t, db.Close()) })
	for _, scope := range agora.MemoryScopes() {
		note := agora.MemoryNote{Scope: scope, Visibility: scope.Visibilities()[0], Content: "c", MemoryKeys: labels, Source: agora.MemorySource{Kind: "agent"}}
		check.Must(serviceOf(db, quiet).MemoryAdd(t.Context(), agora.MemoryAddParams{MemoryNote: note}))
	}
	numbers := fmt.Sprintf(`WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < %d) `, unrelated)
	check.OK(t, db.Write(store.Cost{}, func(tx *store.Tx) error {
		tx.Exec(store.SQL(numbers+`INSERT INTO memories (id, circle, shelf, expires_at, body)
			SELECT 'm' || n, 'client:busy', 'project_shared project p', 0, ? FROM numbers`), []byte("{}"))
		tx.Exec(store.SQL(numbers+`INSERT INTO artifacts (id, author, owner_kind, owner_ref, sha256, body)
			SELECT 'a' || n, 'client:busy', 'other', 'r', '', ? FROM numbers`), []byte("{}"))
		if database == "PostgreSQL" {
			tx.Exec(store.SQL(`ANALYZE memories, artifacts`))
		}
		return nil
	}))
	return db
}

var labels = agora.MemoryKeys{OwnerRef: "o", ProjectID: "p", TaskID: "t", AgentRef: "a"}

func serviceOf(db *store.DB, who agora.Principal) *Service {
	return New(hub.New(db, hub.Options{}).As(who), db, func(store.Querier, agora.Principal, string) error { return nil })
}

func TestQueriesReadOnlyTheirOwnIndexes(t *testing.T) {
	admin := agora.Admin()
	type filter = agora.ArtifactListParams
	artifacts := func(who agora.Principal, p filter) string {
		query, _ := artifactListSQL(who, p)
		return query
	}
	memories := func(circle string) string {
		circles := map[agora.Visibility][]string{agora.VisibilityProject: {circle}}
		query, _ := search{scopes: agora.MemoryScopes(), keys: labels, circles: circles, before: math.MaxInt64}.sql()
		return query
	}
	cases := []struct{ query, index string }{
		{memories(everyone), "memories_by_shelf"},
		{memories(quiet.Name), "memories_by_circle"},
		{artifacts(admin, filter{OwnerKind: "task"}), "artifacts_by_kind"},
		{artifacts(admin, filter{OwnerKind: "task", OwnerRef: "r"}), "artifacts_by_ref"},
		{artifacts(quiet, filter{}), "artifacts_by_author"},
		{artifacts(quiet, filter{OwnerKind: "task"}), "artifacts_by_author_kind"},
		{artifacts(quiet, filter{OwnerKind: "task", OwnerRef: "r"}), "artifacts_by_author_ref"},
	}
	for _, database := range []string{"SQLite", "PostgreSQL"} {
		t.Run(database, func(t *testing.T) {
			t.Parallel()
			db := crowded(t, database, 2000)
			for _, c := range cases {
				steps := plan.Of(t, db, c.query)
				used := slices.Compact(regexp.MustCompile(`\w+_by_\w+|SCAN (memories|artifacts)|Seq Scan|Backward using \w+_pkey`).FindAllString(steps, -1))
				if strings.Join(used, ", ") != c.index {
					t.Errorf("the plan reads %q, want only %s:\n%s", used, c.index, steps)
				}
			}
		})
	}
}

// BenchmarkMemoryQuery asks for all five scopes, while a stranger has filled the same project.
func BenchmarkMemoryQuery(b *testing.B) {
	for _, database := range []string{"SQLite", "PostgreSQL"} {
		for _, unrelated := range []int{100, 100_000} {
			b.Run(fmt.Sprint(database, "/", unrelated), func(b *testing.B) {
				s := serviceOf(crowded(b, database, unrelated), quiet)
				for b.Loop() {
					if page, err := s.MemoryQuery(b.Context(), agora.MemoryQueryParams{Scopes: agora.MemoryScopes(), MemoryKeys: labels}); len(page.Entries) != 5 {
						b.Fatal(page, err)
					}
				}
			})
		}
	}
}
