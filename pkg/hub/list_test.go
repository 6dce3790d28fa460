package hub

import (
	"math"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/plan"
	"github.com/agora/agora/pkg/testkit/postgres"
)

// These rows mislead a planner: one owner and one node have it all,
// and half of it still waits.
var (
	lopsidedDispatches = store.SQL(`WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3000)
	INSERT INTO dispatches (id, owner, node_id, queue, lane, idempotency_key, created_at, max_attempts, session_id, updated_at, status)
	SELECT 'dispatch-' || i, 'client:busy', 'busy', 'busy', 'client:busy dsh:busy:default', '', 0, 1, '', 0,
		CASE WHEN i > 1500 THEN 'pending' WHEN i % 20 = 0 THEN 'failed' ELSE 'completed' END FROM n`)
	lopsidedRequests = store.SQL(`INSERT INTO requests (dispatch, target, participant_binding_id, workspace_alias, agent_preset, context_id, prompt)
	SELECT seq, 'dsh:busy:default', '', '', '', '', ? FROM dispatches`)
	lopsidedDeliveries = store.SQL(`INSERT INTO deliveries (id, dispatch_id, node_id, created_at, next_attempt_at, updated_at, payload, status)
	SELECT id, id, node_id, 0, 0, 0, ?, CASE status WHEN 'pending' THEN status ELSE 'delivered' END FROM dispatches ORDER BY seq`)
)

// eachPlanner runs test with a function that returns a query's plan.
func eachPlanner(t *testing.T, test func(t *testing.T, explain func(query string) string)) {
	for _, name := range []string{"SQLite", "PostgreSQL", "PostgreSQLAnalyzed"} {
		t.Run(name, func(t *testing.T) {
			location := filepath.Join(t.TempDir(), "store.db")
			if name != "SQLite" {
				location = postgres.Database(t)
			}
			db, err := store.Open(t.Context(), location, nil)
			check.OK(t, err)
			defer db.Close()
			err = db.Write(store.Cost{}, func(tx *store.Tx) error {
				tx.Exec(lopsidedDispatches)
				tx.Exec(lopsidedRequests, []byte("hello"))
				tx.Exec(lopsidedDeliveries, []byte("{}"))
				if name == "PostgreSQLAnalyzed" {
					tx.Exec(store.SQL(`ANALYZE dispatches, requests, deliveries`))
				}
				return nil
			})
			check.OK(t, err)
			test(t, func(query string) string { return plan.Of(t, db, query) })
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
		{client, params{Status: agora.Pending, NodeID: "busy"}, "pending", true},
		{client, params{Status: agora.Pending, IDPrefix: "dispatch-"}, "pending", true},
		{client, params{Status: agora.Claimed, NodeID: "busy"}, "claimed", true},
		{client, params{Status: agora.Failed, NodeID: "busy", IDPrefix: "7f3"}, "(id_key|1)", true},
		{admin, params{IDPrefix: "z"}, "(id_key|1)", true},
	}
	eachPlanner(t, func(t *testing.T, explain func(string) string) {
		for _, c := range cases {
			query, _ := listing{c.who, c.p, math.MaxInt64}.query(selectDispatches, 101, false)
			// Only the inner query can grow.
			_, query, _ = strings.Cut(strings.TrimSuffix(query, ") ORDER BY d.seq DESC"), "d.seq IN (")
			wantPlan(t, explain, query, "dispatches_"+c.index, c.sorts)
		}
	})
}

func TestQueuesAreNotReadThroughHistory(t *testing.T) {
	eachPlanner(t, func(t *testing.T, explain func(string) string) {
		wantPlan(t, explain, laneHeads, "dispatches_pending", false)
		wantPlan(t, explain, selectDispatches+laneFront, "dispatches_pending", false)
		wantPlan(t, explain, "SELECT "+oldestTurn, "dispatches_by_context", false)
		wantPlan(t, explain, "SELECT "+isBehind, "dispatches_by_context", false)
		wantPlan(t, explain, selectRecords+overdue, "dispatches_by_deadline", false)
		wantPlan(t, explain, occupantColumns+" WHERE d.id = ?", "dispatches_by_parent", false)
		wantPlan(t, explain, selectBriefly+ofTask, "dispatches_by_task", false)
		for _, status := range []string{"pending", "claimed"} {
			wantPlan(t, explain, sessionsOfWork+"'"+status+"' AND session_id <> ?", "dispatches_"+status, false)
		}
		wantPlan(t, explain, selectRecords+orphaned+" LIMIT ?", "dispatches_by_parent", false)
		wantPlan(t, explain, queueExcess, "dispatches_pending", false)
		wantPlan(t, explain, oldestDueDelivery, "deliveries_pending", false)
		wantPlan(t, explain, deliveriesByStatus, "deliveries_by_status", false)
	})
}

func wantPlan(t *testing.T, explain func(string) string, query, index string, sorts bool) {
	t.Helper()
	got := explain(query)
	if !regexp.MustCompile(index+`\b`).MatchString(got) || regexp.MustCompile(`Sort|TEMP B-TREE`).MatchString(got) != sorts {
		t.Errorf("%s\nwant index %s and sorting = %t, but the plan is\n%s", query, index, sorts, got)
	}
}
