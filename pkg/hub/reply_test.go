package hub_test

import (
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/testkit"
)

func (k desk) replyByContext(t *testing.T) {
	k.w.Heartbeat()
	d := k.start(t, agora.Request{ContextID: "c", IdempotencyKey: "message-1"})
	try := func(key, text string) (agora.Replied, error) {
		return k.caller.DispatchReply(t.Context(), agora.DispatchReplyParams{ContextID: "c", Text: text, IdempotencyKey: key})
	}
	wantError(t, second(try("message-2", "red")), agora.ErrNotFound)
	a := k.open(t, askQuestion(d))
	wantError(t, second(try("message-1", "p")), agora.ErrNotFound)
	wantError(t, second(k.Admin().DispatchReply(t.Context(), agora.DispatchReplyParams{ContextID: "c", Text: "red"})), agora.ErrNotFound)

	first := ok(try("message-2", "red"))
	equal(t, "answered", first.Ask.ID, a.ID)
	equal(t, "retried", ok(try("message-2", "red")), first)
	next := k.open(t, askQuestion(d))
	equal(t, "retried at the next question", ok(try("message-2", "red")).Ask, first.Ask)
	wantError(t, second(try("message-2", "green")), agora.ErrConflict, "idempotency_key")
	wantError(t, second(k.caller.DispatchReply(t.Context(), agora.DispatchReplyParams{ID: d.ID, AskID: a.ID, Text: "red"})), agora.ErrConflict, "answered")
	equal(t, "the next question", k.status(t, next.ID), agora.AskOpen)
	k.w.Complete(d, "done")
	equal(t, "retried after the end", ok(try("message-2", "red")).Event, first.Event)
}

func TestReplyInAContextThatSeveralAgentsShare(t *testing.T) {
	s := testkit.StartStore(t, func(s *config.Server) { s.DefaultTarget = "usual" })
	k := desk{Store: s, w: s.Worker("n", "usual", "named", "other", "pooled"), caller: s.Client("caller")}
	asks := map[string]string{}
	for _, target := range []string{"named", "", "other", "any:pooled"} {
		asks[target] = k.open(t, askQuestion(k.start(t, agora.Request{RuntimeTargetRef: target, ContextID: "c"}))).ID
	}
	try := func(target string) (agora.Replied, error) {
		return k.caller.DispatchReply(t.Context(), agora.DispatchReplyParams{ContextID: "c", RuntimeTargetRef: target, Text: "red"})
	}
	equal(t, "the default target's", ok(try("")).Ask.ID, asks[""])
	wantError(t, second(try("")), agora.ErrConflict, "several agents")
	wantError(t, second(try("usual")), agora.ErrNotFound)
	equal(t, "the pool's", ok(try("any:pooled")).Ask.ID, asks["any:pooled"])
	equal(t, "the named one's", ok(try("dsh:n:named")).Ask.ID, asks["named"])
	equal(t, "the only one left", ok(try("")).Ask.ID, asks["other"])
}

func (k desk) steering(t *testing.T) {
	k.w.Beat.Agents[0].Features = []agora.Feature{agora.FeatureSteer}
	k.w.Heartbeat()
	id := send(t, k.caller, "p").ID
	steer := func(text string) (agora.Replied, error) {
		return k.caller.DispatchReply(t.Context(), agora.DispatchReplyParams{ID: id, Text: text, IdempotencyKey: text[:3]})
	}
	renew := func(d agora.Dispatch, had, waitMS int) ([]string, error) {
		renewed, err := k.w.Service.DispatchRenew(t.Context(), agora.DispatchRenewParams{Fence: d.Fence(), Steered: had, WaitMS: waitMS, Brief: true})
		return renewed.Steers, err
	}
	early := ok(steer("before it starts"))
	equal(t, "retried", ok(steer("before it starts")), early)
	d := k.w.Claim()
	equal(t, "steers", ok(renew(d, 0, longWait)), []string{"before it starts"})
	held := async(func() ([]string, error) { return renew(d, 1, longWait) })
	ok(steer("while it runs"))
	equal(t, "held renewal", ok(held()), []string{"while it runs"})
	equal(t, "nothing new", ok(renew(d, 2, 0)), nil)
	wantError(t, second(steer(strings.Repeat("x", agora.MaxEventBytes+1))), agora.ErrInvalid, "longer")

	k.w.Restart()
	ok(steer("between attempts"))
	d = k.w.Claim()
	equal(t, "the next attempt's", ok(renew(d, 0, longWait)), []string{"before it starts", "while it runs", "between attempts"})
	k.w.Complete(d, "done")
	wantError(t, second(steer("too late")), agora.ErrConflict, "completed")
	equal(t, "log", story(logOf(t, k.caller, id, 0)), "<steered><started><steered><requeued><steered><started><finished>")
}
