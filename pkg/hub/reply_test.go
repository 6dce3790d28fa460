package hub_test

import (
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

func (k desk) replyByContext(t *testing.T) {
	k.w.Heartbeat()
	d := k.start(t, agora.Request{ContextID: "c", IdempotencyKey: "message-1"})
	try := func(key, text string) (agora.Replied, error) {
		return k.caller.DispatchReply(t.Context(), agora.DispatchReplyParams{ContextID: "c", Text: text, IdempotencyKey: key})
	}
	check.Fails(t, check.Err(try("message-2", "red")), agora.ErrNotFound)
	a := k.open(t, askQuestion(d))
	check.Fails(t, check.Err(try("message-1", "p")), agora.ErrNotFound)
	check.Fails(t, check.Err(k.Admin().DispatchReply(t.Context(), agora.DispatchReplyParams{ContextID: "c", Text: "red"})), agora.ErrNotFound)

	first := check.Must(try("message-2", "red"))
	check.Equal(t, "answered", first.Ask.ID, a.ID)
	check.Equal(t, "retried", check.Must(try("message-2", "red")), first)
	next := k.open(t, askQuestion(d))
	check.Equal(t, "retried at the next question", check.Must(try("message-2", "red")).Ask, first.Ask)
	check.Fails(t, check.Err(try("message-2", "green")), agora.ErrConflict, "idempotency_key")
	check.Fails(t, check.Err(k.caller.DispatchReply(t.Context(), agora.DispatchReplyParams{ID: d.ID, AskID: a.ID, Text: "red"})), agora.ErrConflict, "answered")
	check.Equal(t, "the next question", k.status(t, next.ID), agora.AskOpen)
	k.w.Complete(d, "done")
	check.Equal(t, "retried after the end", check.Must(try("message-2", "red")).Event, first.Event)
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
	check.Equal(t, "the default target's", check.Must(try("")).Ask.ID, asks[""])
	check.Fails(t, check.Err(try("")), agora.ErrConflict, "several agents")
	check.Fails(t, check.Err(try("usual")), agora.ErrNotFound)
	check.Equal(t, "the pool's", check.Must(try("any:pooled")).Ask.ID, asks["any:pooled"])
	check.Equal(t, "the named one's", check.Must(try("dsh:n:named")).Ask.ID, asks["named"])
	check.Equal(t, "the only one left", check.Must(try("")).Ask.ID, asks["other"])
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
	early := check.Must(steer("before it starts"))
	check.Equal(t, "retried", check.Must(steer("before it starts")), early)
	d := k.w.Claim()
	check.Equal(t, "steers", check.Must(renew(d, 0, longWait)), []string{"before it starts"})
	held := async(func() ([]string, error) { return renew(d, 1, longWait) })
	check.Must(steer("while it runs"))
	check.Equal(t, "held renewal", check.Must(held()), []string{"while it runs"})
	check.Equal(t, "nothing new", check.Must(renew(d, 2, 0)), nil)
	check.Fails(t, check.Err(steer(strings.Repeat("x", agora.MaxEventBytes+1))), agora.ErrInvalid, "longer")

	k.w.Restart()
	check.Must(steer("between attempts"))
	d = k.w.Claim()
	check.Equal(t, "the next attempt's", check.Must(renew(d, 0, longWait)), []string{"before it starts", "while it runs", "between attempts"})
	k.w.Complete(d, "done")
	check.Fails(t, check.Err(steer("too late")), agora.ErrConflict, "completed")
	check.Equal(t, "log", story(logOf(t, k.caller, id, 0)), "<steered><started><steered><requeued><steered><started><finished>")
}
