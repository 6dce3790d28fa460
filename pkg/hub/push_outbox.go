package hub

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

// A push is waiting until its dispatch ends, then due until it is done. A claim
// only moves due_at past the attempt, so a dead server's pushes need no sweep.

const pushTopic = "pushes"

var (
	makePushesDue  = store.SQL(`UPDATE pushes SET status = 'due', due_at = ? WHERE dispatch_id = ? AND status = 'waiting'`)
	selectNextPush = store.SQL(`SELECT due_at FROM pushes WHERE status = 'due' ORDER BY due_at LIMIT 1`)
	lockDuePushes  = store.SQL(`SELECT dispatch_id, id, attempt FROM pushes WHERE status = 'due' AND due_at <= ?
		ORDER BY due_at LIMIT ? FOR UPDATE SKIP LOCKED`)
	claimPush  = store.SQL(`UPDATE pushes SET attempt = ?, claim = ?, due_at = ? WHERE dispatch_id = ? AND id = ?`)
	selectPush = store.SQL(`SELECT receiver, bodies FROM pushes WHERE dispatch_id = ? AND id = ? AND claim = ?`)
	settlePush = store.SQL(`UPDATE pushes SET status = ?, due_at = ? WHERE dispatch_id = ? AND id = ? AND claim = ?`)
)

// releasePushes makes a dispatch's pushes due, in the commit that ends it.
func releasePushes(tx *store.Tx, r *record) {
	if r.hasPush != 0 && r.status.Terminal() {
		tx.Exec(makePushesDue, int64(tx.Now()), r.id)
		tx.Publish(pushTopic, nil, 0)
	}
}

// WatchPushes returns a channel that receives when a push has become due on any
// server, until stop is called.
func (h *Hub) WatchPushes() (wake <-chan struct{}, stop func()) {
	watch := h.db.Watch(pushTopic)
	return watch.Wake(), watch.Close
}

// ClaimPushes leases up to limit due pushes. If none is due it only reads, and
// says how long it is until the next, which is at most idle.
func (h *Hub) ClaimPushes(ctx context.Context, limit int, lease, idle time.Duration) (claimed []agora.PushAttempt, wait time.Duration, err error) {
	now := h.db.Now()
	next := now.Add(idle)
	if err := h.db.Reader(ctx).Query(selectNextPush, store.Into((*int64)(&next))); err != nil || next > now {
		return nil, min(next.Sub(now), idle), err
	}
	err = h.db.Write(store.Cost{}, func(tx *store.Tx) error {
		claimed = nil
		err := tx.Query(lockDuePushes, func(row store.Row) error {
			a := agora.PushAttempt{Claim: uuid.NewString()}
			err := row.Scan(&a.DispatchID, &a.ID, &a.Number)
			a.Number++
			claimed = append(claimed, a)
			return err
		}, int64(tx.Now()), limit)
		for _, a := range claimed {
			tx.Exec(claimPush, a.Number, a.Claim, int64(tx.Now().Add(lease)), a.DispatchID, a.ID)
		}
		return err
	})
	if err != nil {
		return nil, 0, err
	}
	return claimed, 0, nil
}

// LoadPush returns where an attempt goes and what it carries. It is
// [agora.ErrFenced] if the push was deleted, replaced or claimed again.
func (h *Hub) LoadPush(ctx context.Context, a agora.PushAttempt) (to agora.PushReceiver, body []byte, err error) {
	var receiver, templates []byte
	if err := h.db.Reader(ctx).Query(selectPush, store.Into(&receiver, &templates), a.DispatchID, a.ID, a.Claim); err != nil {
		return to, nil, err
	} else if receiver == nil {
		return to, nil, agora.ErrFenced
	}
	var bodies agora.PushBodies
	if err = agora.DecodeJSON(receiver, &to); err == nil {
		err = agora.DecodeJSON(templates, &bodies)
	}
	if err != nil {
		return to, nil, Damaged("a push of "+a.DispatchID, err)
	}
	r, err := h.reread(ctx, &record{id: a.DispatchID})
	if err != nil {
		return to, nil, err
	}
	outcome, err := r.currentOutcome()
	return to, bodies.Render(&outcome, r.updatedAt), err
}

// SettlePush ends an attempt. The push is due again after retryIn, or done if that is zero.
func (h *Hub) SettlePush(a agora.PushAttempt, retryIn time.Duration) error {
	status := "done"
	if retryIn > 0 {
		status = "due"
	}
	return h.db.Write(store.Cost{}, func(tx *store.Tx) error {
		tx.Exec(settlePush, status, int64(tx.Now().Add(retryIn)), a.DispatchID, a.ID, a.Claim)
		return nil
	})
}
