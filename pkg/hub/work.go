package hub

import (
	"context"
	"errors"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

// This file holds what a worker does with a dispatch that it has claimed.

// fenced applies f to a dispatch only while the fence holds.
func (h *Hub) fenced(fence agora.Fence, cost store.Cost, f func(*store.Tx, *record) error) (record, error) {
	return h.change(fence.ID, cost, func(tx *store.Tx, r *record) error {
		if err := r.checkFence(fence); err != nil {
			return err
		}
		return f(tx, r)
	})
}

// DispatchRenew extends a lease, and then watches the fence if asked to.
func (c *Caller) DispatchRenew(ctx context.Context, p agora.DispatchRenewParams) (agora.Dispatch, error) {
	if err := admit(c, agora.ScopeDispatch, p.NodeID, p); err != nil {
		return agora.Dispatch{}, err
	}
	watch := c.hub.db.Watch(p.ID)
	defer watch.Close()
	after, err := c.hub.fenced(p.Fence, store.Cost{Urgent: true}, func(tx *store.Tx, r *record) error {
		r.renew(tx.Now(), p.LeaseSeconds)
		return nil
	})
	latest := &after
	if err == nil && p.WaitMS > 0 {
		latest, err = c.watchFence(ctx, watch, latest, p)
	}
	if err != nil {
		return agora.Dispatch{}, err
	}
	j, err := withRequest(c.hub.db.Reader(ctx), after, p.Brief)
	if err != nil {
		return agora.Dispatch{}, err
	}
	d, err := j.claimed()
	if err == nil && latest.steerCount() > p.Steered {
		d.Steers, err = readSteers(c.hub.db.Reader(ctx), p.ID, p.Steered)
	}
	return d, err
}

// watchFence returns the dispatch when the wait is over, or as soon as there is a
// new steer or the lease needs renewing again.
func (c *Caller) watchFence(ctx context.Context, watch *store.Watch, r *record, p agora.DispatchRenewParams) (*record, error) {
	timeout := time.NewTimer(min(agora.Wait(p.WaitMS), r.claimExpiresAt.Sub(r.claimRenewedAt)/2))
	defer timeout.Stop()
	for r.status == agora.Claimed && r.steerCount() <= p.Steered {
		next, err := c.nextFenced(ctx, watch, timeout.C, r, p.Fence)
		if errors.Is(err, errWaitOver) {
			break
		} else if err != nil {
			return nil, err
		}
		r = next
	}
	return r, nil
}

// nextFenced waits for r to change, and returns it unless that broke the fence.
func (c *Caller) nextFenced(ctx context.Context, watch *store.Watch, timeout <-chan time.Time, r *record, fence agora.Fence) (*record, error) {
	if err := c.hold(ctx, watch, timeout); err != nil {
		return nil, err
	}
	r, err := c.hub.latest(ctx, watch, r)
	if err != nil {
		return nil, err
	}
	return r, r.checkFence(fence)
}

// DispatchReport appends an attempt's events to the log.
func (c *Caller) DispatchReport(_ context.Context, p agora.DispatchReportParams) (agora.Reported, error) {
	if err := admit(c, agora.ScopeDispatch, p.NodeID, p); err != nil {
		return agora.Reported{}, err
	}
	after, err := c.hub.fenced(p.Fence, store.Cost{Bytes: eventsSize(p.Events)}, func(tx *store.Tx, r *record) error {
		return r.report(tx.Now(), p.Report)
	})
	if err != nil {
		return agora.Reported{}, err
	}
	return agora.Reported{Count: after.reportedEvents}, nil
}

// DispatchComplete commits a result with its last events, its session and its delivery.
func (c *Caller) DispatchComplete(ctx context.Context, p agora.DispatchCompleteParams) (agora.Dispatch, error) {
	if err := admit(c, agora.ScopeDispatch, p.NodeID, p); err != nil {
		return agora.Dispatch{}, err
	}
	if p.ResultEnvelope != nil {
		p.ResultEnvelope = new(p.ResultEnvelope.Normalized())
	}
	if p.Report.Validate() != nil {
		p.Report = agora.Report{}
	}
	p.Error = agora.Clip(p.Error, agora.MaxEventBytes)
	if p.Status == agora.Failed {
		p.Failure = p.Failure.Normalized()
	} else {
		p.Failure = nil
	}
	p.UnheardSteers = 0
	end := newEnding(p.Outcome)
	cost := store.Cost{Urgent: true, Bytes: len(end.encoded) + len(p.DeliveryPayload) + eventsSize(p.Events)}
	after, err := c.hub.change(p.ID, cost, func(tx *store.Tx, r *record) error {
		ended, err := r.complete(tx.Now(), p.Fence, p.Report, r.withUnheard(end, p.Steered))
		if ended {
			continueContext(tx, r, p.Outcome)
		}
		if ended && r.sessionID != "" {
			tx.Exec(insertSession, r.nodeID, r.sessionID, r.owner)
		}
		if ended && p.Status == agora.Completed && len(p.DeliveryPayload) > 0 {
			addDelivery(tx, r, p.DeliveryPayload)
		}
		return err
	})
	if err != nil {
		return agora.Dispatch{}, err
	}
	j, err := withRequest(c.hub.db.Reader(ctx), after, p.Brief)
	if err != nil {
		return agora.Dispatch{}, err
	}
	return j.dispatch()
}
