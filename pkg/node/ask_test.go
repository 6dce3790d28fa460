package node_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
)

var (
	question   = agora.Inquiry{Questions: []agora.Question{{ID: "q", Text: "Which?"}}}
	permission = agora.Inquiry{Call: &agora.ToolCall{Tool: "write", Input: `{"path":"a"}`}}
)

type settled struct {
	agora.Ask
	err error
}

func (a *act) ask(ctx context.Context, inquiry agora.Inquiry) <-chan settled {
	done := make(chan settled, 1)
	go func() {
		ask, err := a.Ask(ctx, inquiry)
		done <- settled{ask, err}
	}()
	return done
}

// upTo returns a dispatch's log as far as its first event of a type.
func (r *rig) upTo(id string, last agora.EventType) []agora.Event {
	r.Helper()
	isLast := func(e agora.Event) bool { return e.Type == last }
	log := r.follow(id, func(events []agora.Event) bool { return slices.ContainsFunc(events, isLast) })
	if !slices.ContainsFunc(log, isLast) {
		r.Fatalf("the log has no %s event: %+v", last, log)
	}
	return log[:slices.IndexFunc(log, isLast)+1]
}

func (r *rig) reply(id, text string) {
	r.Helper()
	_, err := r.caller.DispatchReply(r.Context(), agora.DispatchReplyParams{ID: id, Text: text})
	check.OK(r, err)
}

func TestAnAskFollowsItsEventsAndOutlastsARestart(t *testing.T) {
	eachTransport(t, func(r *rig) {
		agent := newPuppet()
		r.start(agent)
		id := r.send("x")
		a := receive(r, agent)
		a.say("first")
		answered := a.ask(r.Context(), question)
		if before := liveText(r.upTo(id, agora.EventAsked)); before != "first" {
			r.Errorf("the text before the ask is %q", before)
		}
		r.store.Stop()
		r.logged("the store is not answering")
		r.store.Advance(time.Hour)
		r.store.Start()
		r.reply(id, "that one")
		if got := receive(r, answered); got.err != nil || got.Status != agora.AskAnswered || got.Answers[0].Text != "that one" {
			r.Fatalf("Ask() = %+v", got)
		}
		a.finish("")
		r.completed(id, 1, "first")
	})
}

func TestAnAskPausesTheClock(t *testing.T) {
	eachTransport(t, func(r *rig) {
		r.opts.AskTimeout = time.Minute
		agent := newPuppet()
		r.start(agent)
		limited := agora.Request{Prompt: "x", Limits: agora.Limits{MaxSeconds: 2}}
		id := r.create(limited)
		a := receive(r, agent)
		answered := a.ask(r.Context(), question)
		if ask := r.upTo(id, agora.EventAsked)[1].Ask; ask.ExpiresAt.Sub(ask.CreatedAt) != time.Minute {
			r.Errorf("the ask is open from %v to %v", ask.CreatedAt, ask.ExpiresAt)
		}
		r.failedFor(r.create(limited), agora.FailTimeLimit, "2s") // so the first has had more than its time
		r.reply(id, "go on")
		check.OK(r, receive(r, answered).err)
		receive(r, a.stopped)
		r.failedFor(id, agora.FailTimeLimit, "2s")
	})
}

func TestPermissionsFollowTheAgentsPolicy(t *testing.T) {
	eachTransport(t, func(r *rig) {
		agent := newPuppet()
		n := r.start(agent)
		for policy, want := range map[agora.Policy]agora.AskStatus{agora.PolicyAllow: agora.AskAllowed, agora.PolicyDeny: agora.AskDenied} {
			r.agent.Permissions, r.agent.Runtime = policy, agent
			check.OK(r, n.SetAgents(append(r.opts.Agents, r.agent)))
			r.send("x")
			if got := receive(r, receive(r, agent).ask(r.Context(), permission)); got.err != nil || got.Status != want {
				r.Errorf("under %s, Ask() = %+v", policy, got)
			}
		}
	})
}

func TestAsksThatEndUnanswered(t *testing.T) {
	eachTransport(t, func(r *rig) {
		agent := newPuppet()
		r.start(agent)
		id := r.send("x")
		a := receive(r, agent)

		huge := agora.Inquiry{Call: &agora.ToolCall{Tool: "write", Input: strings.Repeat("x", agora.MaxAskBytes)}}
		if _, err := a.Ask(r.Context(), huge); err == nil || !strings.Contains(err.Error(), "larger than") {
			r.Errorf("Ask(a huge call) = %v", err)
		}

		ctx, withdraw := context.WithCancel(r.Context())
		withdrawn := a.ask(ctx, permission)
		r.upTo(id, agora.EventAsked)
		withdraw()
		if got := receive(r, withdrawn); !errors.Is(got.err, context.Canceled) {
			r.Errorf("Ask() = %+v after its context ended", got)
		}
		if ask := r.upTo(id, agora.EventSettled)[2].Ask; ask.Status != agora.AskVoid {
			r.Errorf("the withdrawn ask is %s", ask.Status)
		}

		cancelled := a.ask(r.Context(), permission)
		check.Eventually(r, "it is asked", func() bool { return r.get(id).Waiting == agora.WaitNeedsApproval })
		r.cancel(id)
		if got := receive(r, cancelled); got.err == nil && got.Status != agora.AskVoid {
			r.Errorf("Ask() = %+v after a cancel", got)
		}
		receive(r, a.stopped)
	})
}
