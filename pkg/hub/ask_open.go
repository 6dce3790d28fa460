package hub

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

// AskOpen puts an attempt's inquiry to its caller or to a human, and then waits
// for it to be settled if asked to.
func (c *Caller) AskOpen(ctx context.Context, p agora.AskOpenParams) (agora.Ask, error) {
	if err := admit(c, agora.ScopeDispatch, p.NodeID, p); err != nil {
		return agora.Ask{}, err
	}
	watch := c.hub.db.Watch(p.ID)
	defer watch.Close()
	o := c.newOpening(p)
	var a agora.Ask
	after, err := c.hub.fenced(p.Fence, store.Cost{Bytes: len(o.inquiry)}, func(tx *store.Tx, r *record) (err error) {
		a, err = o.apply(tx, r)
		return err
	})
	if err != nil {
		return agora.Ask{}, err
	}
	if a.Inquiry = p.Inquiry; a.Status != agora.AskOpen || p.WaitMS == 0 {
		return a, nil
	}
	return c.watchAsk(ctx, watch, &after, a, p)
}

// opening is one AskOpen, with its costly parts done outside the commit.
type opening struct {
	*Caller
	agora.AskOpenParams
	inquiry []byte
	digest  string // of all that a repeat must not change
	call    *callNote
}

func (c *Caller) newOpening(p agora.AskOpenParams) *opening {
	o := &opening{Caller: c, AskOpenParams: p, inquiry: agora.ObjectOf(p.Inquiry)}
	o.Policy = ""
	if call := p.Call; call != nil {
		o.Policy = cmp.Or(p.Policy, agora.PolicyHuman)
		o.call = &callNote{agora.Clip(call.Tool, agora.MaxKeyChars), agora.Clip(call.CallID, agora.MaxKeyChars), agora.ContentHash([]byte(call.Input))}
	}
	o.digest = string(o.Policy) + ":" + agora.ContentHash(o.inquiry)
	return o
}

var (
	selectRequestedAsk = store.SQL(`SELECT seq, state, digest FROM asks WHERE dispatch = ? AND attempt = ? AND request_id = ? ORDER BY seq DESC LIMIT 1`)
	selectAskRoute     = store.SQL(`SELECT target, context_id FROM requests WHERE dispatch = ?`)
	insertAsk          = store.SQL(`INSERT INTO asks (id, dispatch, attempt, request_id, owner, context_id, kind, status, expires_at, digest, state, inquiry)
		VALUES (?, ?, ?, ?, ?, ?, ?, 'open', ?, ?, ?, ?) ON CONFLICT DO NOTHING`)
)

// apply returns the ask as it stands, perhaps without its Inquiry.
func (o *opening) apply(tx *store.Tx, r *record) (agora.Ask, error) {
	var row askRow
	var firstDigest string
	if err := tx.Query(selectRequestedAsk, store.Into(&row.seq, &row.state, &firstDigest), r.seq, r.attempt, o.AskID); err != nil {
		return agora.Ask{}, err
	}
	if row.seq == 0 {
		return o.insert(tx, r, o.AskID, tx.Now().AddSeconds(cmp.Or(o.TimeoutSeconds, agora.DefaultAskTimeoutSeconds)))
	}
	a, err := o.hub.decodeAsk(row)
	if err != nil {
		return a, err
	}
	a = r.current(a)
	switch i := r.exchange().index(a.ID); {
	case firstDigest != o.digest:
		return a, errAskIDTaken
	case o.Withdraw && i >= 0:
		return withInquiry(r.settle(tx.Now(), i, *o.atOnce()), a), nil
	case !o.Withdraw && lapsed(a):
		return o.insert(tx, r, agora.AskIDPrefix+uuid.NewString(), a.ExpiresAt)
	}
	return a, nil
}

var errAskIDTaken error = &agora.Error{Code: agora.ErrConflict, Field: "ask_id", Message: "ask_id already belongs to another inquiry, policy or attempt"}

// lapsed reports whether the store voided an ask of an attempt that, as its fence
// still holds, had only lost its lease.
func lapsed(a agora.Ask) bool { return a.Status == agora.AskVoid && a.DecidedBy == "" }

// atOnce returns the settlement that needs nobody's word, or nil.
func (o *opening) atOnce() *settlement {
	switch {
	case o.Withdraw:
		return &settlement{status: agora.AskVoid, by: o.who, comment: "the agent withdrew it"}
	case o.Policy == agora.PolicyAllow:
		return &settlement{status: agora.AskAllowed, by: o.who, comment: "the operator allows this agent's tool calls"}
	case o.Policy == agora.PolicyDeny:
		return &settlement{status: agora.AskDenied, by: o.who, comment: "the operator denies this agent's tool calls"}
	}
	return nil
}

// askOverhead makes a flood of tiny asks reach the limit too.
const askOverhead = 512

func (o *opening) insert(tx *store.Tx, r *record, id string, expiresAt agora.Time) (agora.Ask, error) {
	now, size := tx.Now(), o.Size()+askOverhead
	a := agora.Ask{
		ID: id, DispatchID: r.id, Owner: r.owner, Attempt: r.attempt, Kind: o.Kind(), Policy: o.Policy,
		Status: agora.AskOpen, CreatedAt: now, ExpiresAt: expiresAt,
	}
	a.URL = o.hub.askURL(a)
	var contextID string
	if err := cmp.Or(r.roomFor(size), tx.Query(selectAskRoute, store.Into(&a.RuntimeTargetRef, &contextID), r.seq)); err != nil {
		return a, err
	}
	var seq int64
	tx.Insert(insertAsk, &seq, id, r.seq, r.attempt, o.AskID, r.owner, contextID, string(a.Kind), int64(expiresAt), o.digest, []byte(agora.ObjectOf(a)), o.inquiry)
	if err := tx.Sync(); err != nil || seq == 0 {
		return a, cmp.Or(err, errAskIDTaken)
	}
	if r.status == agora.Pending {
		r.renew(now, 0) // its worker is evidently back
	}
	return r.ask(now, openAsk{Ask: a, Call: o.call, Size: size}, o.Inquiry, o.atOnce()), nil
}

// watchAsk returns a once it is settled or the wait is over.
func (c *Caller) watchAsk(ctx context.Context, watch *store.Watch, r *record, a agora.Ask, p agora.AskOpenParams) (agora.Ask, error) {
	timeout := time.NewTimer(agora.Wait(p.WaitMS))
	defer timeout.Stop()
	for r.exchange().index(a.ID) >= 0 {
		var err error
		if r, err = c.nextFenced(ctx, watch, timeout.C, r, p.Fence); errors.Is(err, errWaitOver) {
			return a, nil
		} else if err != nil {
			return agora.Ask{}, err
		}
	}
	settled, err := c.hub.readAsk(c.hub.db.Reader(ctx), a.ID)
	if err == nil && lapsed(settled) {
		return a, nil // only a repeat shows that the worker is still there to be answered
	}
	return settled, err
}
