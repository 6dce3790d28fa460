package hub

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

// AskGet returns an ask of one of the caller's dispatches.
func (c *Caller) AskGet(ctx context.Context, p agora.IDParams) (agora.Ask, error) {
	if err := admit(c, agora.ScopeClient, "", p); err != nil {
		return agora.Ask{}, err
	}
	a, err := c.hub.readAsk(c.hub.db.Reader(ctx), p.ID)
	if err == nil && !c.who.Owns(a.Owner) {
		return agora.Ask{}, errNoAsk(p.ID)
	}
	return a, err
}

// AskList returns a page of the asks of the caller's dispatches.
func (c *Caller) AskList(ctx context.Context, p agora.AskListParams) (agora.AskList, error) {
	if err := admit(c, agora.ScopeClient, "", p); err != nil {
		return agora.AskList{}, err
	}
	before, err := NumericCursor(p.Page, math.MaxInt64)
	if err != nil {
		return agora.AskList{}, err
	}
	page := Pager[agora.Ask]{Limit: p.Size(100, 200)}
	q := askSelection(c.who, p, before)
	query := store.SQL(selectAsks + ` WHERE seq IN (SELECT seq FROM asks WHERE ` + strings.Join(q.conditions, " AND ") +
		` ORDER BY ` + q.order + ` LIMIT ?) ORDER BY seq DESC`)
	err = c.hub.db.Reader(ctx).Query(query, func(row store.Row) error {
		var stored askRow
		if err := stored.scan(row); err != nil {
			return err
		}
		a, err := c.hub.decodeAsk(stored)
		if err != nil {
			return err
		}
		return page.Add(a, FormatCursor(stored.seq), len(stored.state)+len(stored.inquiry))
	}, append(q.args, page.Limit+1)...)
	return agora.AskList{Asks: page.Items, NextCursor: page.Next}, err
}

func askSelection(who agora.Principal, p agora.AskListParams, before int64) (q selection) {
	var owner []filter
	if !who.SeesAll() {
		owner = []filter{{"owner", who.Name}}
	}
	switch {
	case p.DispatchID != "":
		q.where("dispatch = "+seqOfID, p.DispatchID)
		q.sort(owner, before)
	case p.Status == agora.AskOpen:
		q.where("status = 'open'")
		q.sort(owner, before)
	default:
		q.walk(owner, before)
	}
	for _, f := range []filter{{"kind", string(p.Kind)}, {"status", string(p.Status)}} {
		if f.value != "" {
			q.check(f)
		}
	}
	if p.Decided {
		q.where(opaque("status <> 'open'"))
	}
	if p.RunID != "" {
		q.where("(SELECT holder FROM dispatches WHERE dispatches.seq = asks.dispatch) = ?", Holder{Kind: KindRun, ID: p.RunID}.encode())
	}
	return q
}

var verdictStatus = map[agora.Verdict]agora.AskStatus{agora.Allow: agora.AskAllowed, agora.Deny: agora.AskDenied}

// AskDecide settles a tool permission on a human's word.
func (c *Caller) AskDecide(ctx context.Context, p agora.AskDecideParams) (agora.Ask, error) {
	if err := admit(c, agora.ScopeHuman, "", p); err != nil {
		return agora.Ask{}, err
	}
	a, err := c.hub.readAsk(c.hub.db.Reader(ctx), p.ID)
	if err != nil {
		return a, err
	}
	if a.Kind != agora.AskPermission {
		return agora.Ask{}, agora.Errorf(agora.ErrConflict, "%s is a question; answer it with a reply to %s", a.ID, a.DispatchID)
	}
	decision := settlement{status: verdictStatus[p.Verdict], by: c.who, comment: strings.TrimSpace(p.Comment)}
	_, err = c.hub.change(a.DispatchID, store.Cost{Urgent: true}, func(tx *store.Tx, r *record) error {
		r.expireAsks(tx.Now())
		if i := r.exchange().index(p.ID); i >= 0 {
			r.settle(tx.Now(), i, decision)
		}
		return nil
	})
	if err == nil {
		a, err = c.hub.readAsk(c.hub.db.Reader(ctx), p.ID)
	}
	if err == nil && a.Status != decision.status {
		return agora.Ask{}, errSettled(a)
	}
	return a, err
}

func errSettled(a agora.Ask) error {
	if a.Status == agora.AskVoid || a.Status == agora.AskExpired {
		return agora.Errorf(agora.ErrConflict, "%s is %s: %s", a.ID, a.Status, a.Comment)
	}
	return agora.Errorf(agora.ErrConflict, "%s has been %s by %s", a.ID, a.Status, a.DecidedBy)
}

var selectOverdueAsks = store.SQL(`SELECT (SELECT id FROM dispatches WHERE seq = a.dispatch) FROM asks a
	WHERE status = 'open' AND expires_at <= ? ORDER BY expires_at LIMIT 1000`)

// sweepAsks ends some of the asks that are past their deadline.
func (h *Hub) sweepAsks(ctx context.Context) error {
	var ids []string
	if err := h.db.Reader(ctx).Query(selectOverdueAsks, store.Append(&ids), int64(h.db.Now())); err != nil || len(ids) == 0 {
		return err
	}
	slices.Sort(ids) // the lock order
	ids = slices.Compact(ids)
	return h.db.Write(store.Cost{}, func(tx *store.Tx) (err error) {
		for _, id := range ids {
			_, failure := h.changeAll(tx, func(r *record) { r.expireAsks(tx.Now()) }, lockRecord, id)
			err = cmp.Or(err, failure)
		}
		return err
	})
}
