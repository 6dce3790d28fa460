package node

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/agora/agora/pkg/agora"
)

// holdingPerSlot bounds the dispatches in hand, and so the spool, when the
// store hands out work but takes no results. Running children do not count, or
// parents that wait for them could keep the node from claiming them.
const holdingPerSlot = 4

// claimUntil keeps one claim in flight until ctx ends. The store counts live
// claims against the node's capacity, and answers a held claim when a slot frees.
func (n *Node) claimUntil(ctx context.Context) {
	var pace pacer
	for n.holding.waitForFewer(ctx, holdingPerSlot*n.opts.MaxConcurrent) {
		sent := time.Now()
		won, err := n.claim(ctx, agora.MaxWait, agora.MaxWait+callTimeout)
		switch {
		case won > 0:
			pace = pacer{}
			continue
		case isAny(err, agora.ErrNotFound, agora.ErrConflict):
			_ = n.heartbeat(ctx) // it logs its own failure, and the next claim tells again
		case refused(err):
			n.link.complain(slog.LevelError, "the store refused the claim", "error", err)
		case err != nil && n.Status().Err == nil:
			n.beatNow.ring() // the heartbeat then tracks the outage to its end
		}
		pace.pause(ctx, sent, agora.MaxWait)
	}
	// The last claim may have won work whose answer was cut off. Collect it, or
	// it would spend an attempt without ever having run.
	if n.alive.Err() == nil {
		_, _ = n.claim(n.alive, 0, partingTimeout)
	}
}

// claim asks for work once, starts what it wins, and returns how much that was.
func (n *Node) claim(ctx context.Context, wait, timeout time.Duration) (int, error) {
	claims, err := call(ctx, &n.link, timeout, n.store.DispatchClaim, agora.DispatchClaimParams{
		NodeID:       n.opts.ID,
		InstanceID:   n.state.InstanceID,
		Boot:         n.state.Boot,
		LeaseSeconds: n.opts.ClaimLeaseSeconds,
		WaitMS:       int(wait.Milliseconds()),
		Max:          n.opts.MaxConcurrent,
		Holding:      n.holding.ids(),
	})
	for i := range claims.Dispatches {
		d := &claims.Dispatches[i]
		n.holding.set(d.ID, d.ParentID == "")
		n.crew.run(&n.attempts, func() { n.attempt(d) })
	}
	return len(claims.Dispatches), err
}

// holding is the set of dispatches that the store must not hand out: those
// that run here, and those whose result it has yet to acknowledge.
type holding struct {
	mu      sync.Mutex
	held    map[string]bool // true if it counts towards the bound
	counted int
	removed wakeup
}

func newHolding() holding {
	return holding{held: map[string]bool{}, removed: newWakeup()}
}

// set adds a dispatch, or makes one count that did not.
func (h *holding) set(id string, counts bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if counts && !h.held[id] {
		h.counted++
	}
	h.held[id] = h.held[id] || counts
}

func (h *holding) remove(id string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.held[id] {
		h.counted--
	}
	delete(h.held, id)
	h.removed.ring()
}

func (h *holding) ids() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.AppendSeq(make([]string, 0, len(h.held)), maps.Keys(h.held))
}

func (h *holding) count() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.counted
}

func (h *holding) len() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.held)
}

// waitForFewer waits until fewer than limit count. It returns false once ctx has ended.
func (h *holding) waitForFewer(ctx context.Context, limit int) bool {
	for ctx.Err() == nil && h.count() >= limit {
		select {
		case <-h.removed:
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}
