package hub

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

// DispatchClaim leases pending work to a node.
func (c *Caller) DispatchClaim(ctx context.Context, p agora.DispatchClaimParams) (agora.Claims, error) {
	if err := admit(c, agora.ScopeDispatch, p.NodeID, p); err != nil {
		return agora.Claims{}, err
	}
	for {
		claims, err := c.awaitClaims(ctx, p)
		damage, found := errors.AsType[damagedTerms](err)
		if !found {
			return claims, err
		}
		// Left in its queue, that dispatch would fail every claim.
		if _, err := c.hub.change(damage.id, store.Cost{Urgent: true}, func(tx *store.Tx, r *record) error {
			r.cancel(tx.Now(), damage.Error())
			return nil
		}); err != nil {
			return agora.Claims{}, err
		}
		p.WaitMS = 0 // it may be used up
	}
}

func (c *Caller) awaitClaims(ctx context.Context, p agora.DispatchClaimParams) (agora.Claims, error) {
	watch := c.hub.db.Watch(nodeTopic(p.NodeID))
	defer watch.Close()
	timeout := time.NewTimer(agora.Wait(p.WaitMS))
	defer timeout.Stop()

	// An idle node's poll is a read. A busy node is likely to win something.
	likely, err := len(p.Holding) > 0, error(nil)
	if !likely {
		likely, err = c.hub.hasWork(ctx, p)
	}
	cl := &claim{hub: c.hub, params: p, gone: ctx.Err}
	for ; err == nil; likely = true {
		if likely {
			if err = c.hub.claims.Do(cl, store.Cost{Urgent: true}); err != nil || cl.settled() {
				return cl.answer(err)
			}
		}
		// The commit that brings work, or frees a slot, also makes the claim.
		standby := c.hub.claims.Standby(nodeTopic(p.NodeID), cl)
		err = c.hold(ctx, watch, timeout.C)
		if commitErr := standby.End(); commitErr != nil || cl.settled() {
			return cl.answer(commitErr)
		}
	}
	if errors.Is(err, errWaitOver) {
		err = nil
	}
	return agora.Claims{}, err
}

var selectHasWork = store.SQL(`SELECT instance_id, boot,
	EXISTS (SELECT 1 FROM dispatches WHERE queue IN (n.id, '` + anyNode + `') AND behind = 0 AND status = 'pending'),
	EXISTS (SELECT 1 FROM dispatches WHERE node_id = n.id AND status = 'claimed') FROM nodes n WHERE id = ?`)

// hasWork reports whether a node that holds nothing could win something.
func (h *Hub) hasWork(ctx context.Context, p agora.DispatchClaimParams) (bool, error) {
	var holder process
	var pending, claimed bool
	if err := h.db.Reader(ctx).Query(selectHasWork, store.Into(&holder.instanceID, &holder.boot, &pending, &claimed), p.NodeID); err != nil {
		return false, err
	}
	mayHaveLost := claimed && p.Max > 0
	return pending || mayHaveLost, holder.admits(p.NodeID, process{p.InstanceID, p.Boot})
}

// process identifies one run of a node. Its boot is 0 if it does not say.
type process struct {
	instanceID string
	boot       int64
}

// admits lets only the process that last sent a heartbeat claim for a node.
func (holder process) admits(nodeID string, asking process) error {
	switch {
	case holder.instanceID == "":
		return agora.Errorf(agora.ErrNotFound, "node %s has not sent a heartbeat", nodeID)
	case asking.instanceID == holder.instanceID && (asking.boot == 0 || asking.boot == holder.boot):
		return nil
	}
	return &agora.Error{Code: agora.ErrConflict, Field: "instance_id", Message: "instance_id is not the instance that holds node " + nodeID}
}

// claim is a DispatchClaim in a commit.
type claim struct {
	hub    *Hub
	params agora.DispatchClaimParams
	gone   func() error

	won     []*job
	refusal error
}

func (c *claim) settled() bool { return len(c.won) > 0 || c.refusal != nil }

func (c *claim) answer(commitErr error) (claims agora.Claims, err error) {
	if err := cmp.Or(commitErr, c.refusal); err != nil {
		return claims, err
	}
	won := make([]agora.Dispatch, len(c.won))
	for i, j := range c.won {
		if won[i], err = j.claimed(); err != nil {
			return claims, err
		}
	}
	if c.params.Max == 0 {
		return agora.Claims{Dispatch: &won[0]}, nil
	}
	return agora.Claims{Dispatches: won}, nil
}

func (h *Hub) applyClaims(tx *store.Tx, claims []*claim) error {
	// One lock order for every server.
	slices.SortStableFunc(claims, func(a, b *claim) int { return cmp.Compare(a.params.NodeID, b.params.NodeID) })
	for _, c := range claims {
		c.won, c.refusal = nil, nil
		if c.gone() == nil { // nothing is leased to a caller that has left
			c.refusal = c.apply(tx)
		}
	}
	return nil
}

// Its last column lists the id and the owner of each live claim.
var selectClaimant = store.SQL(`SELECT instance_id, boot, max_concurrent, revision,
	(SELECT coalesce(string_agg(id || ' ' || owner, ' '), '') FROM dispatches WHERE node_id = n.id AND status = 'claimed') FROM nodes n WHERE id = ?`)

func (c *claim) apply(tx *store.Tx) (err error) {
	p, now := c.params, int64(tx.Now())
	var holder process
	var revision int64
	var claims string
	var lanes []*lane
	s := schedule{want: max(p.Max, 1), running: map[string]int{}, lapsed: make(map[string]bool, len(p.Holding))}
	tx.Lock(nodeTopic(p.NodeID)) // or two servers could each fill the same free slot
	tx.Fetch(selectClaimant, store.Into(&holder.instanceID, &holder.boot, &s.free, &revision, &claims), p.NodeID)
	if err := tx.Query(selectLanes, scanLanes(&lanes), p.NodeID, p.NodeID, now, now); err != nil {
		return err
	}
	if err := holder.admits(p.NodeID, process{p.InstanceID, p.Boot}); err != nil {
		return err
	}
	for _, id := range p.Holding {
		s.lapsed[id] = true
	}
	var unheld []string
	for claim := range slices.Chunk(strings.Fields(claims), 2) {
		id, owner := claim[0], claim[1]
		if !s.lapsed[id] {
			unheld = append(unheld, id)
		}
		delete(s.lapsed, id)
		s.running[owner]++
		s.free--
	}
	if err := c.resendLost(tx, unheld); err != nil || len(c.won) > 0 || len(lanes) == 0 {
		return err
	}
	if s.claimant, err = c.hub.claimant(tx, p.NodeID, revision); err != nil {
		return err
	}
	if c.won, err = s.pick(tx, lanes); err != nil {
		return err
	}
	return c.start(tx)
}

// resendLost wins again the claims whose answer never reached the node. They
// keep their attempt and token, since nothing has run.
func (c *claim) resendLost(tx *store.Tx, unheld []string) error {
	size := 0
	for _, id := range unheld {
		if len(c.won) == c.params.Max || size > maxPageBytes { // without Max, Holding says nothing
			break
		}
		j := newJob()
		if err := tx.Query(selectDispatch, j.scan, id); err != nil {
			return err
		}
		untouched := j.claimRenewedAt == j.claimedAt && j.reportedBytes == 0
		if j.status == agora.Claimed && j.claimedBy == c.params.InstanceID && untouched {
			c.won, size = append(c.won, j), size+j.size()
		}
	}
	return nil
}

// start begins an attempt on each dispatch that was won.
func (c *claim) start(tx *store.Tx) error {
	p := c.params
	for _, j := range c.won {
		if j.queue == anyNode {
			j.saveAssignment(tx)
		}
		c.hub.inheritSession(tx, j)
	}
	if err := tx.Sync(); err != nil {
		return err
	}
	started := make([]*record, len(c.won))
	for i, j := range c.won {
		j.start(tx.Now(), p.InstanceID, p.LeaseSeconds)
		started[i] = j.record
	}
	c.hub.save(tx, started...)
	return nil
}
