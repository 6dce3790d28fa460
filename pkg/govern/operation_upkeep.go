package govern

import (
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/rows"
	"github.com/agora/agora/pkg/store"
)

// OperationHooks returns the upkeep of operations, consents and leases.
func OperationHooks() hub.Hooks {
	return hub.Hooks{Sweep: sweepLeases, Count: countConsents, Prune: pruneOperations}
}

var countOpenConsents = store.SQL(`SELECT count(*) FROM consents WHERE status = 'open' AND ` + hub.OwnedBy)

func countConsents(q store.Querier, who agora.Principal, o *agora.Overview) error {
	return q.Query(countOpenConsents, store.Into(&o.Needs.Consents), hub.Viewpoint(who))
}

var (
	selectIdleOperations = store.SQL(`SELECT id FROM operations o WHERE idle_since > 0 AND idle_since < ?
		AND NOT EXISTS (SELECT 1 FROM leases l WHERE l.operation_id = o.id)
		AND NOT EXISTS (SELECT 1 FROM escalations e WHERE e.operation_id = o.id AND e.lapses_at > ?) LIMIT ?`)
	deleteOperation = []*store.Statement{
		store.SQL(`DELETE FROM consents WHERE operation_id = ?`),
		store.SQL(`DELETE FROM escalations WHERE operation_id = ?`),
		store.SQL(`DELETE FROM operations WHERE id = ?`),
	}
)

// pruneOperations also takes those that never ended, since a session that is gone
// ends nothing. It spares any that still binds someone, and like the hub leaves the audit trail alone.
func pruneOperations(tx *hub.Tx, cutoff agora.Time) (more bool, err error) {
	return rows.Prune[string](tx, deleteOperation, selectIdleOperations, int64(cutoff), int64(tx.Now()))
}
