package hub

import (
	"cmp"
	"context"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

var selectRequestedSession = store.SQL(`SELECT r.session_id, r.terms` + withRequests + ` WHERE d.id = ?`)

// DispatchRetry sends a failed or cancelled dispatch's request again, as a new
// dispatch of the same owner, since an ended one never changes.
func (c *Caller) DispatchRetry(ctx context.Context, p agora.IDParams) (agora.Dispatch, error) {
	old, err := c.DispatchGet(ctx, agora.DispatchGetParams{ID: p.ID})
	if err := cmp.Or(err, c.CheckOwner(old.ID, old.Owner)); err != nil {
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
	if err := cmp.Or(err, first.decodeTerms(old.ID, terms)); err != nil {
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
