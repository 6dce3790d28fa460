package hub

import (
	"cmp"
	"context"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

var (
	selectRequestedSession = store.SQL(`SELECT r.session_id, r.terms` + withRequests + ` WHERE d.id = ?`)
	selectNodeExists       = store.SQL(`SELECT EXISTS (SELECT 1 FROM nodes WHERE id = ?)`)
)

// DispatchRetry sends a failed or cancelled dispatch's request again, as a new
// dispatch of the same owner, since an ended one never changes.
func (c *Caller) DispatchRetry(ctx context.Context, p agora.IDParams) (agora.Dispatch, error) {
	old, err := c.DispatchGet(ctx, agora.DispatchGetParams{ID: p.ID})
	if err := cmp.Or(err, c.checkOwner(old.ID, old.Owner)); err != nil {
		return agora.Dispatch{}, err
	}
	if old.Status != agora.Failed && old.Status != agora.Cancelled {
		return agora.Dispatch{}, agora.Errorf(agora.ErrConflict, "%s is %s, and only a failed or cancelled dispatch can be retried", old.ID, old.Status)
	}
	again, first := agora.DispatchCreateParams{Request: old.Request}, newJob()
	again.RuntimeTargetRef, again.IdempotencyKey = cmp.Or(old.Pool, old.RuntimeTargetRef), agora.Optional("retry:"+old.ID)
	reader := c.hub.db.Reader(ctx)
	var terms []byte
	if err := reader.Query(selectRequestedSession, store.Into((*string)(&again.SessionID), &terms), old.ID); err != nil {
		return agora.Dispatch{}, err
	}
	parent, err := readAncestor(reader, old.ParentID)
	if err := cmp.Or(err, first.decodeTerms(terms)); err != nil {
		return agora.Dispatch{}, err
	}
	if !parent.live {
		again.ParentID = ""
	}
	// The admin's retry must not take a client's work beyond that client's targets.
	within := first.within
	if len(c.who.Targets) > 0 {
		within = c.who.Targets
	}
	return c.create(ctx, old.Owner, within, again)
}

// DeliveryRetry returns a dead letter to the outbox with a fresh count of attempts.
func (c *Caller) DeliveryRetry(_ context.Context, p agora.IDParams) (agora.Delivery, error) {
	if err := admit(c, agora.ScopeAdmin, "", p); err != nil {
		return agora.Delivery{}, err
	}
	var d delivery
	err := c.hub.db.Write(store.Cost{}, func(tx *store.Tx) error {
		switch err := tx.Query(lockDelivery, d.scan, p.ID); {
		case err != nil:
			return err
		case d.seq == 0:
			return agora.Errorf(agora.ErrNotFound, "there is no delivery %s", p.ID)
		case d.Status != agora.DeliveryFailed:
			return agora.Errorf(agora.ErrConflict, "%s is %s, and only a failed delivery can be retried", d.ID, d.Status)
		}
		var exists bool
		if err := tx.Query(selectNodeExists, store.Into(&exists), d.NodeID); err != nil {
			return err
		} else if !exists {
			return agora.Errorf(agora.ErrConflict, "only node %s can send %s, and it has been removed; start that node again first", d.NodeID, d.ID)
		}
		d.Attempt, d.ClaimedBy, d.ClaimToken = 0, "", ""
		d.requeue(tx.Now(), string(d.Error))
		d.save(tx)
		c.Audit(tx, "delivery.retry", d.ID, nil)
		return nil
	})
	if err != nil {
		return agora.Delivery{}, err
	}
	return d.wire(), nil
}
