package hub

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

// A push becomes due whenever its dispatch asks or ends, and carries the state
// at the time of sending. A claim only moves due_at past the attempt, so a dead
// server's pushes need no sweep. News during an attempt waits for that attempt's
// end, so that it cannot be overtaken, and shows as a claim with attempt 0.

const pushTopic = "pushes"

var (
	makePushesDue = store.SQL(`UPDATE pushes SET status = 'due', attempt = 0, due_at = CASE WHEN claim = '' THEN ? ELSE due_at END
		WHERE dispatch_id = ?`)
	makeNewPushDue = store.SQL(`UPDATE pushes SET status = 'due', due_at = ? WHERE dispatch_id = ? AND status = 'waiting'`)
	// It steps from owner to owner, so a backlog adds nothing to its cost.
	selectNextPushes = store.SQL(`WITH RECURSIVE owners (name) AS (
			SELECT min(owner) FROM pushes WHERE status = 'due'
			UNION ALL SELECT (SELECT min(owner) FROM pushes WHERE status = 'due' AND owner > name) FROM owners WHERE name IS NOT NULL)
		SELECT name, (SELECT min(due_at) FROM pushes WHERE status = 'due' AND owner = name) FROM owners WHERE name IS NOT NULL ORDER BY 2`)
	lockDuePushes = store.SQL(`SELECT dispatch_id, id, attempt FROM pushes WHERE status = 'due' AND owner = ? AND due_at <= ?
		ORDER BY due_at LIMIT ? FOR UPDATE SKIP LOCKED`)
	claimPush  = store.SQL(`UPDATE pushes SET attempt = ?, claim = ?, due_at = ? WHERE dispatch_id = ? AND id = ?`)
	selectPush = store.SQL(`SELECT receiver, bodies FROM pushes WHERE dispatch_id = ? AND id = ? AND claim = ?`)
	settlePush = store.SQL(`UPDATE pushes SET status = ?, due_at = ?, claim = '' WHERE dispatch_id = ? AND id = ? AND claim = ? AND attempt > 0`)
	repeatPush = store.SQL(`UPDATE pushes SET due_at = ?, claim = '' WHERE dispatch_id = ? AND id = ? AND claim = ?`)
)

// releasePushes makes a dispatch's pushes due, in the commit that ends it or
// gives it another oldest ask.
func releasePushes(tx *store.Tx, r *record) {
	if r.hasPush == 0 {
		return
	}
	oldest := r.oldestAsk()
	asked := oldest != nil && oldest.Shown > r.lastEvent-int64(len(r.events))
	if asked || slices.ContainsFunc(r.events, func(e agora.Event) bool { return e.Type == agora.EventFinished }) {
		tx.Exec(makePushesDue, int64(tx.Now()), r.id)
		tx.Publish(pushTopic, nil, 0)
	}
}

// releaseNewPush makes a push due that was set after its news.
func releaseNewPush(tx *store.Tx, r *record) {
	if r.status.Terminal() || r.oldestAsk() != nil {
		tx.Exec(makeNewPushDue, int64(tx.Now()), r.id)
		tx.Publish(pushTopic, nil, 0)
	}
}

// WatchPushes returns a channel that receives when a push has become due on any
// server, until stop is called.
func (h *Hub) WatchPushes() (wake <-chan struct{}, stop func()) {
	watch := h.db.Watch(pushTopic)
	return watch.Wake(), watch.Close
}

// ClaimPushes leases up to limit due pushes, and past that up to reserved(owner)
// of each owner's. If it can lease none it only reads, and says how long it is
// until the next that it could, which is at most idle.
func (h *Hub) ClaimPushes(ctx context.Context, limit int, reserved func(owner string) int, lease, idle time.Duration) (claimed []agora.PushAttempt, wait time.Duration, err error) {
	owners, wait, err := h.ownersOfDuePushes(ctx, func(owner string) bool { return max(limit, reserved(owner)) > 0 })
	if err != nil || len(owners) == 0 {
		return nil, min(wait, idle), err
	}
	err = h.db.Write(store.Cost{}, func(tx *store.Tx) error {
		claimed = nil
		for _, owner := range owners {
			err := tx.Query(lockDuePushes, func(row store.Row) error {
				a := agora.PushAttempt{Owner: owner, Claim: uuid.NewString()}
				err := row.Scan(&a.DispatchID, &a.ID, &a.Number)
				a.Number++
				claimed = append(claimed, a)
				return err
			}, owner, int64(tx.Now()), max(limit-len(claimed), reserved(owner), 0))
			if err != nil {
				return err
			}
		}
		for _, a := range claimed {
			tx.Exec(claimPush, a.Number, a.Claim, int64(tx.Now().Add(lease)), a.DispatchID, a.ID)
		}
		return nil
	})
	if err != nil {
		return nil, 0, err
	}
	return claimed, 0, nil
}

// ownersOfDuePushes returns the wanted owners who have a push due, longest waiting
// first, and how long it is until another has one.
func (h *Hub) ownersOfDuePushes(ctx context.Context, wanted func(string) bool) (owners []string, wait time.Duration, err error) {
	now, wait := h.db.Now(), time.Duration(math.MaxInt64)
	err = h.db.Reader(ctx).Query(selectNextPushes, func(row store.Row) error {
		var owner string
		var due agora.Time
		if err := row.Scan(&owner, (*int64)(&due)); err != nil || !wanted(owner) {
			return err
		}
		if due <= now {
			owners = append(owners, owner)
		} else {
			wait = min(wait, due.Sub(now))
		}
		return nil
	})
	return owners, wait, err
}

// LoadPush returns where an attempt goes and what it carries. It is
// [agora.ErrFenced] if the push was deleted, replaced or claimed again. The body
// is nil if there is nothing to tell, as when the ask has been settled since.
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
	if r.status.Terminal() {
		outcome, err := r.currentOutcome()
		return to, bodies.Render(&outcome, r.updatedAt), err
	}
	oldest := r.oldestAsk()
	if oldest == nil {
		return to, nil, nil
	}
	ask, err := h.wholeAsk(h.db.Reader(ctx), oldest.Ask)
	if err != nil {
		return to, nil, err
	}
	return to, bodies.RenderAsk(ask), nil
}

// SettlePush ends an attempt. The push is due again after retryIn, or done if that is zero.
func (h *Hub) SettlePush(a agora.PushAttempt, retryIn time.Duration) error {
	status := "done"
	if retryIn > 0 {
		status = "due"
	}
	return h.db.Write(store.Cost{}, func(tx *store.Tx) error {
		tx.Exec(settlePush, status, int64(tx.Now().Add(retryIn)), a.DispatchID, a.ID, a.Claim)
		tx.Exec(repeatPush, int64(tx.Now()), a.DispatchID, a.ID, a.Claim)
		return nil
	})
}
