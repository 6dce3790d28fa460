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
// store hands out work but takes no results.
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
		n.holding.add(d.ID)
		n.attempts.Go(func() { n.attempt(d) })
	}
	return len(claims.Dispatches), err
}

// holding is the set of dispatches that the store must not hand out: those
// that run here, and those whose result it has yet to acknowledge.
type holding struct {
	mu      sync.Mutex
	set     map[string]struct{}
	removed wakeup
}

func newHolding() holding {
	return holding{set: map[string]struct{}{}, removed: newWakeup()}
}

func (h *holding) add(id string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.set[id] = struct{}{}
}

func (h *holding) remove(id string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.set, id)
	h.removed.ring()
}

func (h *holding) ids() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.AppendSeq(make([]string, 0, len(h.set)), maps.Keys(h.set))
}

func (h *holding) len() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.set)
}

// waitForFewer waits until fewer than limit are held. It returns false once ctx has ended.
func (h *holding) waitForFewer(ctx context.Context, limit int) bool {
	for ctx.Err() == nil && h.len() >= limit {
		select {
		case <-h.removed:
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}
