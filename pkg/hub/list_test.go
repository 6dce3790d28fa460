package hub

import (
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
	"github.com/agora/agora/pkg/testkit/postgres"
)

// lopsidedHistory is what misleads a planner: one owner and one node have it all.
var lopsidedHistory = store.SQL(`WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3000)
	INSERT INTO dispatches (id, owner, node_id, idempotency_key, created_at, max_attempts, session_id, updated_at, status)
	SELECT 'dispatch-' || i, 'client:busy', 'busy', '', 0, 1, '', 0,
		CASE i % 20 WHEN 0 THEN 'pending' WHEN 1 THEN 'failed' ELSE 'completed' END FROM n`)

// eachPlanner runs test with a function that returns a query's plan.
func eachPlanner(t *testing.T, test func(t *testing.T, explain func(query string, args ...any) string)) {
	for _, name := range []string{"SQLite", "PostgreSQL", "PostgreSQLAnalyzed"} {
		t.Run(name, func(t *testing.T) {
			location, command, before := filepath.Join(t.TempDir(), "store.db"), "EXPLAIN QUERY PLAN ", []any{new(int), new(int), new(int)}
			if name != "SQLite" {
				location, command, before = postgres.Database(t), "EXPLAIN (COSTS OFF) ", nil
			}
			db, err := store.Open(t.Context(), location, nil)
			if err != nil {
				t.Fatal(err)
			}
			defer db.Close()
			err = db.Write(store.Cost{}, func(tx *store.Tx) error {
				if tx.Exec(lopsidedHistory); name == "PostgreSQLAnalyzed" {
					tx.Exec(store.SQL(`ANALYZE dispatches`))
				}
				return nil
			})
			if err != nil {
				t.Fatal(err)
			}
			test(t, func(query string, args ...any) (plan string) {
				err := db.Reader(t.Context()).Query(store.SQL(command+query), func(row store.Row) error {
					var line string
					err := row.Scan(append(before, &line)...)
					plan += line + "\n"
					return err
				}, args...)
				if err != nil {
					t.Fatal(err)
				}
				return plan
			})
		})
	}
}

func TestEachListReadsItsOwnIndex(t *testing.T) {
	admin, client := agora.Admin(), agora.Principal{Name: "client:quiet"}
	type params = agora.DispatchListParams
	cases := []struct {
		who   agora.Principal
		p     params
		index string
		sorts bool
	}{
		{client, params{}, "by_owner", false},
		{client, params{Status: agora.Completed, IDPrefix: "7f"}, "by_owner", false},
		{admin, params{NodeID: "quiet"}, "by_node", false},
		{client, params{NodeID: "busy"}, "by_owner_node", false},
		{admin, params{Status: agora.Failed}, "unsuccessful", false},
		{client, params{Status: agora.Failed}, "unsuccessful_by_owner", false},
		{admin, params{Status: agora.Cancelled, NodeID: "busy"}, "unsuccessful_by_node", false},
		{client, params{Status: agora.Failed, NodeID: "busy"}, "unsuccessful_by_owner_node", false},
		{client, params{Status: agora.Pending, NodeID: "busy"}, "pending", false},
		{client, params{Status: agora.Pending, IDPrefix: "dispatch-"}, "pending", true},
		{client, params{Status: agora.Claimed, NodeID: "busy"}, "claimed", true},
		{client, params{Status: agora.Failed, NodeID: "busy", IDPrefix: "7f3"}, "(id_key|1)", true},
		{admin, params{IDPrefix: "z"}, "(id_key|1)", true},
	}
	eachPlanner(t, func(t *testing.T, explain func(string, ...any) string) {
		for _, c := range cases {
			query, args := listQuery(c.who, c.p, math.MaxInt64, 101)
			// Only the inner query can grow.
			_, query, _ = strings.Cut(strings.TrimSuffix(query, ") ORDER BY d.seq DESC"), "d.seq IN (")
			plan := explain(query, args...)
			reads := regexp.MustCompile(fmt.Sprintf(`dispatches_%s\b`, c.index)).MatchString(plan)
			if sorts := regexp.MustCompile(`Sort|TEMP B-TREE`).MatchString(plan); !reads || sorts != c.sorts {
				t.Errorf("%s, %+v: want index %s and sorting = %t, but the plan is\n%s", c.who.Name, c.p, c.index, c.sorts, plan)
			}
		}
	})
}
