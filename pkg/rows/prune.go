package rows

import (
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/store"
)

// Batch is how many records one write of a sweep or a prune takes, so that live work
// never waits long for it.
const Batch = 100

// Prune is one step of a [hub.Hooks.Prune]. It runs each of deletes for each key that
// selectKeys finds, whose parameters are args and then the limit.
func Prune[Key any](tx *hub.Tx, deletes []*store.Statement, selectKeys *store.Statement, args ...any) (more bool, err error) {
	var keys []Key
	if err := tx.Query(selectKeys, store.Append(&keys), append(args, Batch)...); err != nil {
		return false, err
	}
	for _, key := range keys {
		for _, statement := range deletes {
			tx.Exec(statement, key)
		}
	}
	return len(keys) == Batch, nil
}

// Keeps returns the [hub.Hooks.Keeps] of a table of holders, in which the column
// endedAt is 0 while one is live.
func Keeps(table, endedAt string) func(store.Querier, string, agora.Time) (bool, error) {
	selectKept := store.SQL(`SELECT EXISTS (SELECT 1 FROM ` + table + ` WHERE id = ? AND (` + endedAt + ` = 0 OR ` + endedAt + ` >= ?))`)
	return func(q store.Querier, id string, cutoff agora.Time) (kept bool, err error) {
		err = q.Query(selectKept, store.Into(&kept), id, int64(cutoff))
		return kept, err
	}
}
