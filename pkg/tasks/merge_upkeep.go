package tasks

import (
	"context"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/rows"
	"github.com/agora/agora/pkg/store"
)

// MergeHooks returns what the hub calls for merge proposals.
func MergeHooks() hub.Hooks { return hub.Hooks{Sweep: sweepMerges, Prune: pruneMerges} }

var selectLapsedMerges = store.SQL(`SELECT id FROM merges WHERE lease_until > 0 AND lease_until <= ? ORDER BY lease_until DESC LIMIT ?`)

// sweepMerges frees the proposals whose executors were not heard from again.
func sweepMerges(ctx context.Context, h *hub.Hub) error {
	return rows.Sweep(ctx, h, selectLapsedMerges, func(id string) error {
		return h.Write(store.Cost{}, func(tx *hub.Tx) error {
			r, err := visibleMerge(tx, agora.Admin(), id)
			if err != nil || r.leaseUntil == 0 || r.leaseUntil > tx.Now() {
				return err
			}
			r.Status = agora.MergeApproved
			r.Error = agora.Optional("its executor stopped without a word; `agora merge execute " + r.ID + "` finds out how far it got, and goes on")
			r.save(tx.Tx)
			return nil
		})
	})
}

var (
	selectEndedMerges     = store.SQL(`SELECT seq FROM merges WHERE ended_at > 0 AND ended_at < ? LIMIT ?`)
	deleteMerge           = []*store.Statement{store.SQL(`DELETE FROM merges WHERE seq = ?`)}
	deleteIdleValidations = store.SQL(`DELETE FROM validations WHERE NOT EXISTS (SELECT 1 FROM artifacts WHERE id = artifact_id)`)
)

func pruneMerges(tx *hub.Tx, cutoff agora.Time) (more bool, err error) {
	if more, err = rows.Prune[int64](tx, deleteMerge, selectEndedMerges, int64(cutoff)); !more && err == nil {
		tx.Exec(deleteIdleValidations)
	}
	return more, err
}
