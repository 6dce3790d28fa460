package hub

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/google/uuid"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

const selectDeliveries = `SELECT seq, id, dispatch_id, node_id, created_at, status, attempt, claimed_by, claim_token,
	claim_expires_at, next_attempt_at, updated_at, error, receipt, payload FROM deliveries`

// Each IN keeps PostgreSQL to one index; see [selection.walk].
const (
	oldestDueDelivery  = selectDeliveries + ` WHERE node_id IN (?, '') AND status = 'pending' AND next_attempt_at <= ? ORDER BY node_id, seq LIMIT 1`
	deliveriesByStatus = selectDeliveries + ` WHERE status IN (?, '') AND seq < ? ORDER BY status DESC, seq DESC LIMIT ?`
)

var (
	insertDelivery = store.SQL(`INSERT INTO deliveries (id, dispatch_id, node_id, created_at, next_attempt_at, updated_at, payload)
		VALUES (?, ?, ?, ?, ?, ?, ?)`)
	updateDelivery = store.SQL(`UPDATE deliveries SET status = ?, attempt = ?, claimed_by = ?, claim_token = ?,
		claim_expires_at = ?, next_attempt_at = ?, updated_at = ?, error = ?, receipt = ? WHERE seq = ?`)

	selectHasDelivery = store.SQL(`SELECT instance_id, EXISTS (SELECT 1 FROM deliveries
		WHERE node_id = n.id AND status = 'pending' AND next_attempt_at <= ?) FROM nodes n WHERE id = ?`)
	lockDueDelivery = store.SQL(oldestDueDelivery + ` FOR UPDATE SKIP LOCKED`)
	lockDelivery    = store.SQL(selectDeliveries + ` WHERE id = ? FOR UPDATE`)

	selectDeliveryPage         = store.SQL(selectDeliveries + ` WHERE seq < ? ORDER BY seq DESC LIMIT ?`)
	selectDeliveryPageByStatus = store.SQL(deliveriesByStatus)
)

// delivery is a row of the outbox. Its ClaimToken is set, unlike on the wire.
type delivery struct {
	seq int64
	agora.Delivery
}

func (d *delivery) scan(row store.Row) error {
	var failure []byte
	err := row.Scan(&d.seq, &d.ID, &d.DispatchID, &d.NodeID, (*int64)(&d.CreatedAt), (*string)(&d.Status), &d.Attempt,
		(*string)(&d.ClaimedBy), (*string)(&d.ClaimToken), (*int64)(&d.ClaimExpiresAt), (*int64)(&d.NextAttemptAt),
		(*int64)(&d.UpdatedAt), &failure, (*[]byte)(&d.Receipt), (*[]byte)(&d.Payload))
	d.Error = agora.Optional(failure)
	return err
}

func (d *delivery) save(tx *store.Tx) {
	d.UpdatedAt = tx.Now()
	tx.Exec(updateDelivery, string(d.Status), d.Attempt, string(d.ClaimedBy), string(d.ClaimToken), int64(d.ClaimExpiresAt),
		int64(d.NextAttemptAt), int64(d.UpdatedAt), []byte(d.Error), []byte(d.Receipt), d.seq)
}

func (d *delivery) wire() agora.Delivery {
	out := d.Delivery
	out.ClaimToken = ""
	switch d.Status {
	case agora.DeliveryPending:
		out.ClaimedBy = ""
	case agora.DeliveryDelivered:
		out.DeliveredAt = d.UpdatedAt
	}
	return out
}

// requeue schedules another try, or makes the delivery a dead letter after its last.
func (d *delivery) requeue(at agora.Time, reason string) {
	d.Status, d.ClaimExpiresAt, d.NextAttemptAt, d.Error = agora.DeliveryPending, 0, at, agora.Optional(reason)
	if d.Attempt >= agora.MaxDeliveryAttempts {
		d.Status, d.Error = agora.DeliveryFailed, agora.Optional(fmt.Sprintf("gave up after %d attempts: %s", d.Attempt, reason))
	}
}

func addDelivery(tx *store.Tx, r *record, payload agora.Object) {
	now := int64(tx.Now())
	tx.Exec(insertDelivery, "delivery-"+uuid.NewString(), r.id, r.nodeID, now, now, now, []byte(payload))
}

// DeliveryClaim leases a node's oldest due delivery to it. An empty poll is a read.
func (c *Caller) DeliveryClaim(ctx context.Context, p agora.DeliveryClaimParams) (agora.DeliveryClaim, error) {
	if err := admit(c, agora.ScopeDelivery, p.NodeID, p); err != nil {
		return agora.DeliveryClaim{}, err
	}
	var holder process
	var due bool
	if err := c.hub.db.Reader(ctx).Query(selectHasDelivery, store.Into(&holder.instanceID, &due), int64(c.hub.db.Now()), p.NodeID); err != nil {
		return agora.DeliveryClaim{}, err
	}
	if err := holder.admits(p.NodeID, process{instanceID: p.InstanceID}); err != nil || !due {
		return agora.DeliveryClaim{}, err
	}
	var d delivery
	err := c.hub.db.Write(store.Cost{Urgent: true}, func(tx *store.Tx) error {
		d = delivery{}
		if err := tx.Query(lockDueDelivery, d.scan, p.NodeID, int64(tx.Now())); err != nil || d.seq == 0 {
			return err
		}
		d.Status, d.Attempt = agora.DeliveryClaimed, d.Attempt+1
		d.ClaimedBy, d.ClaimToken = agora.Optional(p.InstanceID), agora.Optional(uuid.NewString())
		d.ClaimExpiresAt = tx.Now().AddSeconds(cmp.Or(p.LeaseSeconds, 60))
		d.save(tx)
		return nil
	})
	if err != nil || d.seq == 0 {
		return agora.DeliveryClaim{}, err
	}
	return agora.DeliveryClaim{Delivery: &d.Delivery}, nil
}

// DeliveryComplete records how sending went. As with a dispatch, the fence is
// the token and not the clock, and repeating a final report is harmless.
func (c *Caller) DeliveryComplete(_ context.Context, p agora.DeliveryCompleteParams) (agora.Delivery, error) {
	if err := admit(c, agora.ScopeDelivery, p.NodeID, p); err != nil {
		return agora.Delivery{}, err
	}
	reason := agora.Clip(p.Error, agora.MaxEventBytes)
	var d delivery
	err := c.hub.db.Write(store.Cost{Urgent: true, Bytes: len(p.Receipt)}, func(tx *store.Tx) error {
		if err := tx.Query(lockDelivery, d.scan, p.ID); err != nil {
			return err
		}
		if d.NodeID != p.NodeID || string(d.ClaimedBy) != p.InstanceID || !sameToken(string(d.ClaimToken), p.ClaimToken) {
			return errFenced(p.Fence)
		}
		switch {
		case d.Status == agora.DeliveryDelivered || d.Status == agora.DeliveryFailed:
			return nil
		case p.Status == agora.DeliveryRetry:
			d.requeue(tx.Now().AddSeconds(p.RetryDelaySeconds), reason)
		case p.Status == agora.DeliveryDelivered:
			d.Status, d.ClaimExpiresAt, d.Receipt, d.Error = p.Status, 0, p.Receipt, ""
		default:
			d.Status, d.ClaimExpiresAt, d.Error = p.Status, 0, agora.Optional(reason)
		}
		d.save(tx)
		return nil
	})
	if err != nil {
		return agora.Delivery{}, err
	}
	return d.wire(), nil
}

// DeliveryList returns a page of the outbox.
func (c *Caller) DeliveryList(ctx context.Context, p agora.DeliveryListParams) (agora.DeliveryList, error) {
	if err := admit(c, agora.ScopeAdmin, "", p); err != nil {
		return agora.DeliveryList{}, err
	}
	before, err := NumericCursor(p.Page, math.MaxInt64)
	if err != nil {
		return agora.DeliveryList{}, err
	}
	page := Pager[agora.Delivery]{Limit: p.Size(100, 200)}
	query, args := selectDeliveryPage, []any{before, page.Limit + 1}
	if p.Status != "" {
		query, args = selectDeliveryPageByStatus, append([]any{string(p.Status)}, args...)
	}
	err = c.hub.db.Reader(ctx).Query(query, func(row store.Row) error {
		var d delivery
		if err := d.scan(row); err != nil {
			return err
		}
		return page.Add(d.wire(), FormatCursor(d.seq), len(d.Payload)+len(d.Receipt))
	}, args...)
	return agora.DeliveryList{Deliveries: page.Items, NextCursor: page.Next}, err
}

var selectNodeExists = store.SQL(`SELECT EXISTS (SELECT 1 FROM nodes WHERE id = ?)`)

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
