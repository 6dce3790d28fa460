package hub

import (
	"context"
	"errors"
	"time"

	"github.com/agora/agora/pkg/store"
)

// Swept counts the leases that one sweep took back.
type Swept struct{ Dispatches, Deliveries int }

// A gap between sweeps longer than this means that the process was not running,
// as when the machine slept.
const maxSweepGap = 10 * time.Second

// A lease has run out once it would have even if it had been renewed when the
// store came up. Nobody can renew while the store is down.
const (
	dispatchExpired = ` WHERE d.status = 'claimed' AND d.claim_expires_at <= ? AND d.claim_expires_at - d.claim_renewed_at <= ?`
	deliveryExpired = ` WHERE status = 'claimed' AND claim_expires_at <= ? AND claim_expires_at - updated_at <= ?`
)

var (
	selectAnyExpired = store.SQL(`SELECT EXISTS (SELECT 1 FROM dispatches d` + dispatchExpired + `)
		OR EXISTS (SELECT 1 FROM deliveries` + deliveryExpired + `)`)
	lockExpiredDispatches = store.SQL(selectRecords + dispatchExpired + ` LIMIT 1000 FOR UPDATE SKIP LOCKED`)
	lockExpiredDeliveries = store.SQL(selectDeliveries + deliveryExpired + ` LIMIT 100 FOR UPDATE SKIP LOCKED`)
)

// Sweep does all that time alone brings about: it takes back the leases that have run
// out, and ends asks, tokens, sessions, queued work, orphans and contexts that are
// due. With nothing to do it writes nothing.
func (h *Hub) Sweep(ctx context.Context) (Swept, error) {
	h.sweeping.Lock()
	defer h.sweeping.Unlock()
	wallClock := time.Now().Round(0) // the monotonic clock stops during sleep
	if !h.lastSweep.IsZero() && wallClock.Sub(h.lastSweep) > maxSweepGap {
		h.db.MarkDown()
	}
	h.lastSweep = wallClock

	swept, err := h.sweepLeases(ctx)
	return swept, errors.Join(err, h.sweepAsks(ctx), h.sweepGrants(ctx), h.sweepSignIns(ctx), h.sweepQueues(ctx),
		h.sweepOrphans(ctx), h.sweepContexts(ctx), h.sweepFeatures(ctx), h.sweepLapses(ctx))
}

func (h *Hub) sweepLeases(ctx context.Context) (swept Swept, err error) {
	now := int64(h.db.Now())
	uptime := now - int64(h.db.UpSince())
	var expired bool
	if err := h.db.Reader(ctx).Query(selectAnyExpired, store.Into(&expired), now, uptime, now, uptime); err != nil || !expired {
		return Swept{}, err
	}
	const reason = "its node stopped renewing the lease"
	err = h.db.Write(store.Cost{Urgent: true}, func(tx *store.Tx) (err error) {
		// This write may have waited out a stall, beside the renewals that it would overrule.
		uptime := now - int64(h.db.UpSince())
		swept.Dispatches, err = h.changeAll(tx, func(r *record) { r.release(tx.Now(), reason) }, lockExpiredDispatches, now, uptime)
		if err != nil {
			return err
		}
		var deliveries []*delivery
		err = tx.Query(lockExpiredDeliveries, appendRows(&deliveries), now, uptime)
		for _, d := range deliveries {
			d.requeue(tx.Now(), "its node did not report before the lease ran out")
			d.save(tx)
		}
		swept.Deliveries = len(deliveries)
		return err
	})
	if err != nil {
		return Swept{}, err
	}
	return swept, nil
}
