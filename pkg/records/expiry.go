package records

import (
	"context"
	"slices"

	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/store"
)

// Entries are deleted in small commits, so that live work never waits long for one.
const (
	sweepStepRows = 200
	sweepSteps    = 10
)

var selectExpired = store.SQL(`SELECT id FROM memories WHERE expires_at > 0 AND expires_at <= ? ORDER BY expires_at LIMIT ?`)

// sweep deletes memory entries that have expired, which readers no longer see.
// It may leave some for the next call, and with nothing to do it writes nothing.
func sweep(ctx context.Context, h *hub.Hub) error {
	db := h.DB()
	for range sweepSteps {
		var ids []string
		if err := db.Reader(ctx).Query(selectExpired, store.Append(&ids), int64(db.Now()), sweepStepRows); err != nil || len(ids) == 0 {
			return err
		}
		slices.Sort(ids) // two servers then lock them in one order
		err := db.Write(store.Cost{}, func(tx *store.Tx) error {
			for _, id := range ids {
				tx.Exec(deleteMemory, id)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
