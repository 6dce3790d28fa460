package hub

import (
	"bytes"
	"context"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

// This file is pushes as their owners see them. push_outbox.go is the sender's side.

var (
	selectPushes   = store.SQL(`SELECT id, receiver FROM pushes WHERE dispatch_id = ? ORDER BY id`)
	selectPushRoom = store.SQL(`SELECT (SELECT count(*) FROM pushes WHERE dispatch_id = ? AND id <> ?),
		(SELECT receiver FROM pushes WHERE dispatch_id = ? AND id = ?)`)
	insertPush  = store.SQL(`INSERT INTO pushes (dispatch_id, id, owner, receiver, bodies) VALUES (?, ?, ?, ?, ?)`)
	deletePush  = store.SQL(`DELETE FROM pushes WHERE dispatch_id = ? AND id = ?`)
	markHasPush = store.SQL(`UPDATE dispatches SET has_push = 1 WHERE seq = ?`)
)

// checkPushOwner is stricter than checkVisible, since a push holds its owner's secrets.
func (c *Caller) checkPushOwner(id string, r *record) error {
	if err := c.checkVisible(id, r); err != nil || c.who.Name == r.owner {
		return err
	}
	return agora.Errorf(agora.ErrForbidden, "only the caller who sent %s may see or change its pushes", id)
}

// PushCheck refuses what PushSet would refuse on any dispatch.
func (c *Caller) PushCheck(_ context.Context, p agora.PushCheckParams) (agora.None, error) {
	if err := admit(c, agora.ScopeClient, "", p); err != nil {
		return agora.None{}, err
	}
	return agora.None{}, c.hub.pushPolicy.CheckURL(p.URL)
}

// PushSet stores a push under the dispatch's lock, so it cannot miss the end.
func (c *Caller) PushSet(_ context.Context, p agora.PushSetParams) (agora.Push, error) {
	if err := admit(c, agora.ScopeClient, "", p); err != nil {
		return agora.Push{}, err
	}
	if err := c.hub.pushPolicy.CheckURL(p.URL); err != nil {
		return agora.Push{}, err
	}
	receiver, bodies := []byte(agora.ObjectOf(p.PushReceiver)), []byte(agora.ObjectOf(p.Bodies))
	_, err := c.hub.change(p.DispatchID, store.Cost{Bytes: len(receiver) + len(bodies)}, func(tx *store.Tx, r *record) error {
		if err := c.checkPushOwner(p.DispatchID, r); err != nil {
			return err
		}
		var others int
		var stored []byte
		if err := tx.Query(selectPushRoom, store.Into(&others, &stored), r.id, p.ID, r.id, p.ID); err != nil || bytes.Equal(stored, receiver) {
			return err
		}
		if others >= agora.MaxPushesPerDispatch {
			return agora.Errorf(agora.ErrConflict, "%s has %d pushes, which is the limit; delete one first", r.id, others)
		}
		tx.Exec(deletePush, r.id, p.ID)
		tx.Exec(insertPush, r.id, p.ID, r.owner, receiver, bodies)
		tx.Exec(markHasPush, r.seq)
		r.hasPush, r.dirty = 1, true
		releaseNewPush(tx, r)
		return nil
	})
	if err != nil {
		return agora.Push{}, err
	}
	return p.Push, nil
}

// PushList returns a dispatch's pushes to its owner.
func (c *Caller) PushList(ctx context.Context, p agora.IDParams) (agora.PushList, error) {
	if err := admit(c, agora.ScopeClient, "", p); err != nil {
		return agora.PushList{}, err
	}
	r, err := c.visibleRecord(ctx, p.ID)
	if err == nil {
		err = c.checkPushOwner(p.ID, r)
	}
	if err != nil {
		return agora.PushList{}, err
	}
	pushes := []agora.Push{}
	err = c.hub.db.Reader(ctx).Query(selectPushes, func(row store.Row) error {
		var push agora.Push
		var receiver []byte
		if err := row.Scan(&push.ID, &receiver); err != nil {
			return err
		}
		if err := agora.DecodeJSON(receiver, &push.PushReceiver); err != nil {
			return Damaged("a push of "+p.ID, err)
		}
		pushes = append(pushes, push)
		return nil
	}, p.ID)
	return agora.PushList{Pushes: pushes}, err
}

// PushDelete removes a push. An attempt that has begun may still arrive.
func (c *Caller) PushDelete(_ context.Context, p agora.PushDeleteParams) (agora.None, error) {
	if err := admit(c, agora.ScopeClient, "", p); err != nil {
		return agora.None{}, err
	}
	_, err := c.hub.change(p.DispatchID, store.Cost{}, func(tx *store.Tx, r *record) error {
		if err := c.checkPushOwner(p.DispatchID, r); err != nil {
			return err
		}
		tx.Exec(deletePush, r.id, p.ID)
		return nil
	})
	return agora.None{}, err
}
