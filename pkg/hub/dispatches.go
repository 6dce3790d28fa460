package hub

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

// checkVisible makes someone else's dispatch look like a missing one.
func (c *Caller) checkVisible(id string, r *record) error {
	if r.seq == 0 || !c.who.Owns(r.owner) {
		return agora.Errorf(agora.ErrNotFound, "there is no dispatch %s", id)
	}
	return nil
}

// CheckOwner keeps a signed-in member, who sees everyone's work, from changing it.
// [agora.Principal.Owns] says who may see it.
func (c *Caller) CheckOwner(id, owner string) error { return CheckOwner(c.who, id, owner) }

// CheckOwner is [Caller.CheckOwner] for a hook, which has only the principal.
func CheckOwner(who agora.Principal, id, owner string) error {
	if owner != who.Name && !who.IsAdmin() {
		return agora.Errorf(agora.ErrForbidden, "%s belongs to %s; only they or an admin may do that", id, owner)
	}
	return nil
}

// visibleRecord reads a dispatch of the caller's.
func (c *Caller) visibleRecord(ctx context.Context, id string) (*record, error) {
	r := &record{}
	if err := c.hub.db.Reader(ctx).Query(selectRecord, r.scan, id); err != nil {
		return nil, err
	}
	return r, c.checkVisible(id, r)
}

// visibleJob is like visibleRecord, with the request.
func (c *Caller) visibleJob(ctx context.Context, id string) (*job, error) {
	j := newJob()
	if err := c.hub.db.Reader(ctx).Query(selectDispatch, j.scan, id); err != nil {
		return nil, err
	}
	return j, c.checkVisible(id, j.record)
}

// DispatchGet returns a dispatch, after waiting for its end or an ask if told to.
func (c *Caller) DispatchGet(ctx context.Context, p agora.DispatchGetParams) (agora.Dispatch, error) {
	if err := admit(c, agora.ScopeClient, "", p); err != nil {
		return agora.Dispatch{}, err
	}
	watch := c.hub.db.Watch(p.ID)
	defer watch.Close()
	j, err := c.visibleJob(ctx, p.ID)
	if err != nil {
		return agora.Dispatch{}, err
	}
	if p.WaitMS > 0 {
		if _, err := c.await(ctx, watch, j, p.WaitMS, p.After); err != nil {
			return agora.Dispatch{}, err
		}
	}
	return c.hub.readDirectory(ctx).describe(j)
}

// await keeps j up to date until it ends, asks something after the given event, or
// the wait is over.
func (c *Caller) await(ctx context.Context, watch *store.Watch, j *job, waitMS int, after int64) (ended bool, err error) {
	timeout := time.NewTimer(agora.Wait(waitMS))
	defer timeout.Stop()
	for !j.status.Terminal() && !j.askedAfter(after) {
		var latest *record
		err := c.hold(ctx, watch, timeout.C)
		over := errors.Is(err, errWaitOver)
		if over {
			latest, err = c.hub.reread(ctx, j.record) // renewals are not published
		} else if err == nil {
			latest, err = c.hub.latest(ctx, watch, j.record)
		}
		if err != nil {
			return false, err
		}
		if j.record = latest; over {
			break
		}
	}
	return j.status.Terminal(), nil
}

// latest returns the newest state of r, from the watch's news if that is whole.
func (h *Hub) latest(ctx context.Context, watch *store.Watch, r *record) (*record, error) {
	news, missed := watch.Take()
	if missed {
		return h.reread(ctx, r)
	}
	for _, n := range news {
		if newer := n.(*record); newer.lastEvent > r.lastEvent {
			r = newer
		}
	}
	return r, nil
}

func (h *Hub) reread(ctx context.Context, old *record) (*record, error) {
	r := &record{}
	if err := h.db.Reader(ctx).Query(selectRecord, r.scan, old.id); err != nil {
		return nil, err
	}
	if r.seq == 0 {
		return nil, errPruned(old.id)
	}
	return r, nil
}

func (h *Hub) readDirectory(ctx context.Context) *directory {
	return h.directory(h.db.Reader(ctx), h.db.Now())
}

// describe returns the wire form of j, with its oldest ask, or the reason if it waits.
func (d *directory) describe(j *job) (agora.Dispatch, error) {
	dispatch, err := j.dispatch()
	if oldest := j.oldestAsk(); err == nil && oldest != nil && !j.brief {
		dispatch.Ask, err = d.hub.wholeAsk(d.q, oldest.Ask)
	}
	if err != nil || j.status != agora.Pending {
		return dispatch, err
	}
	dispatch.Waiting, err = d.waitReason(j)
	return dispatch, err
}

// DispatchCancel ends a dispatch and fences its worker.
func (c *Caller) DispatchCancel(ctx context.Context, p agora.DispatchCancelParams) (agora.Dispatch, error) {
	if err := admit(c, agora.ScopeClient, "", p); err != nil {
		return agora.Dispatch{}, err
	}
	after, err := c.hub.change(p.ID, store.Cost{Urgent: true}, func(tx *store.Tx, r *record) error {
		if err := cmp.Or(c.checkVisible(p.ID, r), c.CheckOwner(p.ID, r.owner)); err != nil {
			return err
		}
		r.cancel(tx.Now(), cmp.Or(strings.TrimSpace(p.Reason), "cancelled by caller"))
		return nil
	})
	if err != nil {
		return agora.Dispatch{}, err
	}
	j, err := withRequest(c.hub.db.Reader(ctx), after, false)
	if err != nil {
		return agora.Dispatch{}, err
	}
	return j.dispatch()
}
