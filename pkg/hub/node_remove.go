package hub

import (
	"context"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

// removalStep is how much of a long queue one commit cancels. The whole would hold
// up every other write, and take more locks than PostgreSQL has room for.
const removalStep = 500

const nodeRemoved = "its node was removed"

// The offset leaves one step's worth for the commit that removes the node.
var queueExcess = selectRecords + ` WHERE d.seq IN (SELECT seq FROM dispatches
	WHERE status = 'pending' AND queue = ? AND NOT ` + opaque(movable) + ` LIMIT ? OFFSET ?)`

var (
	lockQueueExcess = store.SQL(queueExcess + ` FOR UPDATE`)
	lockNodePending = store.SQL(selectRecords + ` WHERE d.queue = ? AND d.status = 'pending' ORDER BY d.seq + 0 FOR UPDATE`)
	deleteNode      = store.SQL(`DELETE FROM nodes WHERE id = ?`)

	failNodeDeliveries = store.SQL(`UPDATE deliveries SET status = 'failed', claim_token = '', claim_expires_at = 0, error = ?, updated_at = ?
		WHERE status IN ('pending', 'claimed') AND node_id = ?`)
)

// NodeRemove revokes a node's tokens, forgets it and cancels its unfinished work, but
// for what another agent of a pool can do. That is one commit, unless its queue is
// long: then the node goes in the last, so an interrupted removal can be repeated.
func (c *Caller) NodeRemove(_ context.Context, p agora.NodeRemoveParams) (removal agora.NodeRemoval, err error) {
	err = admit(c, agora.ScopeAdmin, "", p)
	for done := false; err == nil && !done; {
		err = c.hub.Write(store.Cost{}, func(tx *Tx) error {
			if !p.KeepTokens {
				if err := c.revokeTokensOf(tx.Tx, p.NodeID); err != nil {
					return err
				}
			}
			excess, err := tx.change(func(r *record) { r.cancel(tx.Now(), nodeRemoved) }, lockQueueExcess, p.NodeID, removalStep, removalStep)
			if done = excess == 0; done && err == nil {
				removal.Removed, err = c.forgetNode(tx, p.NodeID)
			}
			return err
		})
	}
	return removal, err
}

func (c *Caller) forgetNode(tx *Tx, nodeID string) (existed bool, err error) {
	var before nodeRow
	tx.Fetch(lockNode, before.scan, nodeID)
	tx.Exec(deleteNode, nodeID)
	indexAgents(tx.Tx, nodeID, nil)
	tx.Exec(unpinClaimed, nodeID)
	tx.Exec(unpinFromNode, nodeID)
	c.hub.wakeNodes(tx.Tx)
	evict := func(r *record) {
		if r.queue == anyNode {
			r.release(tx.Now(), nodeRemoved)
		} else {
			r.cancel(tx.Now(), nodeRemoved)
		}
	}
	for _, unfinished := range []*store.Statement{lockNodeClaimed, lockNodePending} {
		if _, err := tx.change(evict, unfinished, nodeID); err != nil {
			return false, err
		}
	}
	tx.OnCommit(func() { delete(c.hub.claimants, nodeID) })
	tx.Exec(failNodeDeliveries, []byte(nodeRemoved), int64(tx.Now()), nodeID)
	if existed = before.instanceID != ""; existed {
		c.Audit(tx.Tx, "node.remove", nodeID, nil)
	}
	return existed, nil
}
