package hub

import (
	"cmp"
	"slices"

	"github.com/agora/agora/pkg/agora"
)

// This file is the part of a dispatch's state machine that holds its asks. The
// dispatch's row says which are open, so its lock orders all that can settle one.

// exchange is what has passed between a dispatch's agent and those who watch it.
type exchange struct {
	Open []openAsk `json:"open,omitempty"` // oldest first
	// AskedBytes counts against the attempt's [agora.MaxLogBytes] of asks.
	AskedBytes int `json:"asked_bytes,omitzero"`
	Steers     int `json:"steers,omitzero"`
}

// openAsk is all that it takes to settle an ask and to audit that.
type openAsk struct {
	Ask  agora.Ask `json:"ask"` // without its Inquiry
	Call *callNote `json:"call,omitzero"`
	Size int       `json:"size"`
	// Shown is the event that opened the ask or, later, made it the oldest.
	Shown int64 `json:"shown"`
}

// callNote identifies a call without its input, which may hold a secret.
type callNote struct {
	Tool        string `json:"tool"`
	CallID      string `json:"call_id"`
	InputSHA256 string `json:"input_sha256"`
}

// settlement is how an ask ends.
type settlement struct {
	status  agora.AskStatus
	by      agora.Principal // nobody if the store does it
	answers []agora.Answer
	comment string
}

var expiry = settlement{status: agora.AskExpired, comment: "nobody came in time"}

func (r *record) exchange() (x exchange) {
	if len(r.exchanged) > 0 && agora.DecodeJSON(r.exchanged, &x) != nil {
		return exchange{} // with nothing open, nothing can be allowed
	}
	return x
}

func (r *record) setExchange(x exchange) { r.exchanged, r.dirty = agora.ObjectOf(x), true }

func (x exchange) index(askID string) int {
	return slices.IndexFunc(x.Open, func(o openAsk) bool { return o.Ask.ID == askID })
}

// oldestAsk returns nil if no ask is open.
func (r *record) oldestAsk() *openAsk {
	if len(r.exchanged) == 0 {
		return nil
	}
	if open := r.exchange().Open; len(open) > 0 {
		return &open[0]
	}
	return nil
}

// askedAfter reports whether an open ask is news to a reader at that event.
func (r *record) askedAfter(event int64) bool {
	return len(r.exchanged) > 0 && slices.ContainsFunc(r.exchange().Open, func(o openAsk) bool { return o.Shown > event })
}

// awaited says what the dispatch's agent waits for, if anything.
func (r *record) awaited() agora.WaitReason {
	switch oldest := r.oldestAsk(); {
	case oldest == nil:
		return ""
	case oldest.Ask.Kind == agora.AskPermission:
		return agora.WaitNeedsApproval
	}
	return agora.WaitNeedsAnswer
}

// roomFor says why the attempt cannot make one more ask of this size.
func (r *record) roomFor(size int) error {
	switch x := r.exchange(); {
	case len(x.Open) >= agora.MaxOpenAsks:
		return agora.Errorf(agora.ErrConflict, "this attempt has %d asks open; wait for one of them", agora.MaxOpenAsks)
	case x.AskedBytes+size > agora.MaxLogBytes:
		return agora.Errorf(agora.ErrTooLarge, "this attempt has asked more than %d MiB of questions and permissions", agora.MaxLogBytes>>20)
	}
	return nil
}

// ask opens o. With a settlement it is never open, so that no reader takes it
// for a reason to wait.
func (r *record) ask(now agora.Time, o openAsk, q agora.Inquiry, atOnce *settlement) agora.Ask {
	x := r.exchange()
	x.AskedBytes += o.Size
	whole, event := o.Ask, agora.EventAsked
	if atOnce != nil {
		whole, event = r.conclude(now, o, *atOnce), agora.EventSettled
	} else {
		o.Shown = r.lastEvent + 1
		x.Open = append(x.Open, o)
		r.updatedAt = now // so that a search for what has changed finds it
	}
	whole.Inquiry = q
	r.setExchange(x)
	r.log(now, agora.Event{Type: event, Ask: &whole})
	return whole
}

// settle ends the open ask at index i, and returns it without its Inquiry.
func (r *record) settle(now agora.Time, i int, s settlement) agora.Ask {
	x := r.exchange()
	a := r.conclude(now, x.Open[i], s)
	r.updatedAt = now
	r.log(now, agora.Event{Type: agora.EventSettled, Ask: &a})
	if x.Open = slices.Delete(x.Open, i, i+1); i == 0 && len(x.Open) > 0 {
		x.Open[0].Shown = r.lastEvent
	}
	r.setExchange(x)
	return a
}

// conclude applies s to o, for this commit to store.
func (r *record) conclude(now agora.Time, o openAsk, s settlement) agora.Ask {
	a := &o.Ask
	a.Status, a.Answers, a.Comment, a.DecidedBy, a.DecidedAt = s.status, s.answers, s.comment, s.by.Name, now
	a.Delegated = (s.status == agora.AskAllowed || s.status == agora.AskDenied) && !s.by.IsHuman()
	r.settled = append(r.settled, o)
	return o.Ask
}

// expireAsks ends the asks that are past their deadline.
func (r *record) expireAsks(now agora.Time) {
	for _, o := range r.exchange().Open {
		if o.Ask.ExpiresAt <= now {
			r.settle(now, r.exchange().index(o.Ask.ID), expiry)
		}
	}
}

// voidAsks ends the asks of an attempt that is about to take on this status.
func (r *record) voidAsks(now agora.Time, next agora.Status) {
	why := map[agora.Status]string{agora.Pending: "its attempt was lost", agora.Cancelled: "its dispatch was cancelled"}
	for range r.exchange().Open {
		r.settle(now, 0, settlement{status: agora.AskVoid, comment: cmp.Or(why[next], "its dispatch ended")})
	}
}

// restartExchange gives a new attempt its own share of asks, and the old steers.
func (r *record) restartExchange() {
	if len(r.exchanged) > 0 {
		r.setExchange(exchange{Steers: r.exchange().Steers})
	}
}
