package hub

import (
	"context"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

const (
	overdue     = ` WHERE d.start_by > 0 AND d.attempt = 0 AND d.status || '' = 'pending' AND d.start_by <= ?`
	overdueStep = 500
)

var (
	selectAnyOverdue = store.SQL(`SELECT EXISTS (SELECT 1 FROM dispatches d` + overdue + `)`)
	lockOverdue      = store.SQL(selectRecords + overdue + ` LIMIT ? FOR UPDATE SKIP LOCKED`)
)

// sweepQueues fails the dispatches that no agent started by their deadline.
func (h *Hub) sweepQueues(ctx context.Context) error {
	now := int64(h.db.Now())
	var more bool
	err := h.db.Reader(ctx).Query(selectAnyOverdue, store.Into(&more), now)
	// Leases are swept by the same loop, so one pass takes a bounded number of steps.
	for steps := 0; err == nil && more && steps < 20; steps++ {
		err = h.db.Write(store.Cost{}, func(tx *store.Tx) error {
			n, err := h.changeAll(tx, func(r *record) {
				r.fail(tx.Now(), agora.FailQueueDeadline, "no agent started it within its queue_seconds")
			}, lockOverdue, now, overdueStep)
			more = n == overdueStep
			return err
		})
	}
	return err
}
