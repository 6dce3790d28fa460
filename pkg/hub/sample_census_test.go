package hub

import (
	"path/filepath"
	"testing"

	"github.com/agora/agora/pkg/store"
	"github.com/agora/agora/pkg/testkit/check"
)

// interrupted calls before ahead of each query.
type interrupted struct {
	store.Querier
	before func(*store.Statement)
}

func (q interrupted) Query(s *store.Statement, scan store.ScanFunc, args ...any) error {
	q.before(s)
	return q.Querier.Query(s, scan, args...)
}

// On PostgreSQL two connections may commit their dispatches out of the order of seq.
func TestADispatchThatCommitsAfterALaterOneIsCounted(t *testing.T) {
	ctx := t.Context()
	db := check.Must(store.Open(ctx, filepath.Join(t.TempDir(), "store.db"), nil))
	defer db.Close()
	add := func(seq int64, id string) {
		check.OK(t, db.Write(store.Cost{}, func(tx *store.Tx) error {
			tx.Exec(store.SQL(`INSERT INTO dispatches (seq, id, owner, node_id, idempotency_key, created_at, max_attempts, session_id, updated_at)
				VALUES (?, ?, 'admin', 'n', '', 0, 1, '', ?)`), seq, id, int64(tx.Now()))
			return nil
		}))
	}
	add(2, "quick")
	first := check.Must(takeCensus(ctx, interrupted{db.Reader(ctx), func(s *store.Statement) {
		if s == selectIDBefore {
			add(1, "slow")
		}
	}}, sampleMark{}, db.Now()))
	next := check.Must(takeCensus(ctx, db.Reader(ctx), first.next, db.Now()))
	check.Equal(t, "pending", next.pending["admin"], 2)
}
