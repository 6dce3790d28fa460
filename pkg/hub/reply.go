package hub

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

// reply is one DispatchReply.
type reply struct {
	*Caller
	agora.DispatchReplyParams
	digest string // of all that a retry must not change

	// What it did.
	dispatchID, settledID string
	event                 int64
}

// DispatchReply answers a dispatch's open ask, or else steers its agent.
func (c *Caller) DispatchReply(ctx context.Context, p agora.DispatchReplyParams) (agora.Replied, error) {
	if err := admit(c, agora.ScopeClient, "", p); err != nil {
		return agora.Replied{}, err
	}
	y := &reply{Caller: c, DispatchReplyParams: p, digest: agora.ContentHash(agora.ObjectOf(agora.DispatchReplyParams{Text: p.Text, Answers: p.Answers}))}
	err := y.send(ctx)
	if err != nil && p.IdempotencyKey != "" {
		// A key that is taken comes before any refusal, which the first try may have caused.
		err = y.replay(ctx, err)
	}
	if err != nil {
		return agora.Replied{}, err
	}
	return y.answer(ctx)
}

func (y *reply) send(ctx context.Context) error {
	j, err := y.addressee(ctx)
	if err != nil {
		return err
	}
	if err := y.checkSpeaker(j); err != nil {
		return err
	}
	y.dispatchID = j.id
	_, err = y.hub.change(j.id, store.Cost{Bytes: y.Size()}, func(tx *store.Tx, r *record) error {
		if err := y.checkVisible(j.id, r); err != nil {
			return err
		}
		return y.apply(tx, r, j.request.RuntimeTargetRef)
	})
	return err
}

// checkSpeaker refuses those who may see a dispatch, but not talk to its agent.
func (y *reply) checkSpeaker(j *job) error {
	if target := j.request.RuntimeTargetRef; target != j.pool && !y.who.MayUse(target) {
		return agora.Errorf(agora.ErrForbidden, "this token may not use %s", target)
	}
	return y.CheckOwner(j.id, j.owner)
}

func (y *reply) apply(tx *store.Tx, r *record, target string) error {
	open := r.exchange().Open
	i := slices.IndexFunc(open, y.isFor)
	switch {
	case i >= 0:
		return y.settle(tx, r, i, open[i].Ask.ID)
	case y.AskID != "":
		a, err := y.hub.readAsk(tx, y.AskID)
		if err != nil || a.DispatchID != r.id {
			return cmp.Or(err, errNoAsk(y.AskID))
		}
		return errSettled(r.current(a))
	case y.ID == "":
		return y.errNothingOpen()
	}
	return y.steer(tx, r, target)
}

func (y *reply) settle(tx *store.Tx, r *record, i int, askID string) error {
	a, err := y.hub.readAsk(tx, askID)
	switch {
	case err != nil:
		return err
	case !a.ForCaller():
		return agora.Errorf(agora.ErrForbidden, "no reply can decide %s; a person must sign in and decide it at %s", a.ID, a.URL)
	case a.ExpiresAt <= tx.Now():
		return errSettled(r.settle(tx.Now(), i, expiry))
	}
	s, err := y.settlement(a)
	if err == nil {
		err = y.enter(tx, r, askID, nil)
	}
	if err == nil {
		r.settle(tx.Now(), i, s)
	}
	return err
}

// settlement returns what the reply says to a.
func (y *reply) settlement(a agora.Ask) (s settlement, err error) {
	s = settlement{status: agora.AskAnswered, by: y.who}
	switch {
	case a.Kind == agora.AskPermission:
		var verdict agora.Verdict
		verdict, err = agora.ParseVerdict(y.Text)
		s.status, s.comment = verdictStatus[verdict], agora.Clip(strings.TrimSpace(y.Text), agora.MaxReasonChars)
	case len(y.Answers) > 0:
		s.answers, err = agora.MatchAnswers(a.Questions, y.Answers)
	default:
		s.answers, err = agora.ParseAnswers(a.Questions, y.Text)
	}
	return s, err
}

var (
	insertReply = store.SQL(`INSERT INTO replies (dispatch, event, sender, idempotency_key, digest, ask_id, steer)
		VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`)
	selectReplyByKey = store.SQL(`SELECT d.id, r.context_id, y.event, y.ask_id, y.digest` + withRequests + ` JOIN replies y ON y.dispatch = d.seq
		WHERE y.sender = ? AND y.idempotency_key = ? AND y.idempotency_key <> ''`)
)

var errKeyTaken error = &agora.Error{Code: agora.ErrConflict, Field: "idempotency_key", Message: "idempotency_key already belongs to another reply"}

// enter stores the reply as the dispatch's next event, unless its key is taken.
func (y *reply) enter(tx *store.Tx, r *record, askID string, steer []byte) error {
	var seq int64
	y.event, y.settledID = r.lastEvent+1, askID
	tx.Insert(insertReply, &seq, r.seq, y.event, y.who.Name, y.IdempotencyKey, y.digest, askID, steer)
	if err := tx.Sync(); err != nil || seq == 0 {
		return cmp.Or(err, errKeyTaken)
	}
	return nil
}

// replay takes on what the key's first reply did. With no such reply it returns refusal.
func (y *reply) replay(ctx context.Context, refusal error) error {
	var contextID, firstDigest string
	first := store.Into(&y.dispatchID, &contextID, &y.event, &y.settledID, &firstDigest)
	if err := y.hub.db.Reader(ctx).Query(selectReplyByKey, first, y.who.Name, y.IdempotencyKey); err != nil || firstDigest == "" {
		return cmp.Or(err, refusal)
	}
	sameAddress := y.ID == y.dispatchID || y.ID == "" && y.ContextID == contextID
	if firstDigest != y.digest || !sameAddress || cmp.Or(y.AskID, y.settledID) != y.settledID {
		return errKeyTaken
	}
	return nil
}

func (y *reply) answer(ctx context.Context) (agora.Replied, error) {
	d, err := y.DispatchGet(ctx, agora.DispatchGetParams{ID: y.dispatchID})
	if err != nil || y.settledID == "" {
		return agora.Replied{Dispatch: d, Event: y.event}, err
	}
	a, err := y.hub.readAsk(y.hub.db.Reader(ctx), y.settledID)
	return agora.Replied{Dispatch: d, Ask: &a, Event: y.event}, err
}
