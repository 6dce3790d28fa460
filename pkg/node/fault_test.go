package node_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/runtime/echo"
	"github.com/agora/agora/pkg/testkit/check"
)

func TestWorkGoesOnThroughAnOutageLongerThanTheLease(t *testing.T) {
	eachTransport(t, func(r *rig) {
		agent := newPuppet()
		r.start(agent)
		finishes := r.send("x")
		a := receive(r, agent)
		continues := r.send("x")
		b := receive(r, agent)
		a.say("one ")
		r.streamed(finishes, "one ")

		r.store.Stop()
		b.say("during ")
		a.finish("two")
		r.spoolHolds(1)
		r.store.Advance(time.Hour)
		r.store.Start()

		r.completed(finishes, 1, "one two")
		r.streamed(finishes, "one two")
		r.streamed(continues, "during ")
		b.finish("after")
		r.completed(continues, 1, "during after")
		r.spoolHolds(0)
		if len(agent) > 0 {
			r.Error("a dispatch ran again")
		}
	})
}

func TestALapsedLeaseIsTakenBack(t *testing.T) {
	eachTransport(t, func(r *rig) {
		agent := newPuppet()
		r.start(agent)
		id := r.send("x")
		a := receive(r, agent)
		r.store.Advance(time.Hour)
		r.follow(id, func(events []agora.Event) bool { return events[len(events)-1].Type == agora.EventResumed })
		a.finish("done")
		r.completed(id, 1, "done")
	})
}

func TestLostAnswersRepeatNothing(t *testing.T) {
	eachTransport(t, func(r *rig) {
		var claimLost, reportLost, completionLost atomic.Bool
		r.link.claim = func(ctx context.Context, p agora.DispatchClaimParams) (agora.Claims, error) {
			claims, err := r.link.Store.DispatchClaim(ctx, p)
			if len(claims.Dispatches) > 0 && !claimLost.Swap(true) {
				return agora.Claims{}, errConnectionLost
			}
			return claims, err
		}
		r.link.report = func(ctx context.Context, p agora.DispatchReportParams) (agora.Reported, error) {
			reported, err := r.link.Store.DispatchReport(ctx, p)
			if !reportLost.Swap(true) {
				return agora.Reported{}, errConnectionLost
			}
			return reported, err
		}
		repeated := make(chan error, 1)
		r.link.complete = func(ctx context.Context, p agora.DispatchCompleteParams) (agora.Dispatch, error) {
			d, err := r.link.Store.DispatchComplete(ctx, p)
			if !completionLost.Swap(true) {
				return agora.Dispatch{}, errConnectionLost
			}
			repeated <- err
			return d, err
		}
		agent := newPuppet()
		r.start(agent)
		id := r.create(agora.Request{Prompt: "x", MaxAttempts: 1})
		a := receive(r, agent)
		a.say("a")
		r.streamed(id, "a")
		a.say("b")
		r.streamed(id, "ab")
		a.finish("c")
		check.OK(r, receive(r, repeated))
		r.completed(id, 1, "abc")
		r.streamed(id, "abc")
		r.spoolHolds(0)
	})
}

func TestAFencedAgentIsStopped(t *testing.T) {
	eachTransport(t, func(r *rig) {
		// The node is cut off for longer than its lease, and another takes its place.
		reconnected := make(chan struct{})
		r.link.renew = func(ctx context.Context, p agora.DispatchRenewParams) (agora.Dispatch, error) {
			<-reconnected
			return r.link.Store.DispatchRenew(ctx, p)
		}
		agent := newPuppet()
		r.start(agent)
		id := r.send("x")
		a := receive(r, agent)
		r.store.Advance(time.Hour)
		successor := r.store.Worker(nodeID, "a")
		retry := successor.Claim()
		close(reconnected)

		receive(r, a.stopped)
		r.logged("another instance is online")
		successor.Complete(retry, "second")
		r.completed(id, 2, "second")
	})
}

func TestASilentStoreDoesNotKeepAResultOffTheDisk(t *testing.T) {
	eachTransport(t, func(r *rig) {
		answer := make(chan struct{})
		defer close(answer)
		r.link.complete = func(ctx context.Context, p agora.DispatchCompleteParams) (agora.Dispatch, error) {
			<-answer
			return r.link.Store.DispatchComplete(ctx, p)
		}
		r.start(echo.New())
		id := r.send("kept")
		r.spoolHolds(1)
		answer <- struct{}{}
		r.completed(id, 1, "kept")
		r.spoolHolds(0)
	})
}

func TestTheNextProcessSendsTheSpoolFirst(t *testing.T) {
	eachTransport(t, func(r *rig) {
		agent := newPuppet()
		first := r.start(agent)
		// With one attempt, registering first would fail the dispatch.
		id := r.create(agora.Request{Prompt: "x", MaxAttempts: 1})
		a := receive(r, agent)
		a.say("sent ")
		r.streamed(id, "sent ")
		r.store.Stop()
		unsent := strings.Repeat("x", agora.MaxReportBytes+1)
		a.finish(unsent)
		r.spoolHolds(1)
		r.abort(first)
		check.OK(r, os.WriteFile(filepath.Join(r.opts.StateDir, "spool", "damaged.json"), []byte(`{"node_id":`), 0o600))

		second := r.launch(agent)
		r.store.Start()
		receive(r, second.Ready())
		r.completed(id, 1, "sent "+unsent)
		r.streamed(id, "sent "+unsent)
		if spooled, refused := r.files("spool"), r.files("refused"); len(spooled) != 0 || len(refused) != 1 {
			r.Errorf("spooled %v and set aside %v, want only the damaged file set aside", spooled, refused)
		}
	})
}

func TestARevokedTokenLosesNoResult(t *testing.T) {
	eachTransport(t, func(r *rig) {
		agent := newPuppet()
		first := r.start(agent)
		id := r.send("x")
		a := receive(r, agent)
		issued, err := r.store.Admin().CredentialList(r.Context(), agora.CredentialListParams{NodeID: nodeID})
		check.OK(r, err)
		_, err = r.store.Admin().CredentialRevoke(r.Context(), agora.CredentialParams{NodeID: nodeID, ID: issued.Credentials[0].ID})
		check.OK(r, err)
		r.logged("agora node-credentials issue n")
		a.finish("kept")
		r.spoolHolds(1)
		r.abort(first)

		second := r.launch(agent)
		receive(r, second.done)
		if !errors.Is(second.err, agora.ErrBadToken) {
			r.Errorf("Run() = %v, want the token named as the cause", second.err)
		}
		r.link = &tap{Store: r.store.Node(nodeID)}
		r.start(agent)
		r.completed(id, 1, "kept")
	})
}

func TestAnInvalidResultFailsItsDispatchAndIsKept(t *testing.T) {
	eachTransport(t, func(r *rig) {
		r.link.complete = func(ctx context.Context, p agora.DispatchCompleteParams) (agora.Dispatch, error) {
			if p.Status == agora.Completed {
				p.SessionID = "not\nprintable"
			}
			return r.link.Store.DispatchComplete(ctx, p)
		}
		r.start(echo.New())
		r.failedFor(r.send("precious"), agora.FailNodeError, "the store refused the agent's result: session_id")
		r.logged("was set aside")
		if kept := r.files("refused"); len(kept) != 1 || !strings.Contains(r.read(kept[0]), "precious") {
			r.Errorf("set aside: %v", kept)
		}
		r.spoolHolds(0)
	})
}

func TestAResultThatIsRefusedForGoodIsNotRunAgainAtOnce(t *testing.T) {
	eachTransport(t, func(r *rig) {
		var refusals atomic.Int32
		r.link.complete = func(ctx context.Context, p agora.DispatchCompleteParams) (agora.Dispatch, error) {
			if p.Answer() == "refused" {
				refusals.Add(1)
				p.ClaimToken = "wrong"
			}
			return r.link.Store.DispatchComplete(ctx, p)
		}
		r.start(echo.New())
		r.send("refused")
		r.logged("was set aside")
		for range 3 {
			r.completed(r.send("fine"), 1, "fine")
		}
		if refusals.Load() != 1 {
			r.Errorf("the dispatch ran %d times", refusals.Load())
		}
	})
}

func TestTheSpoolIsBounded(t *testing.T) {
	eachTransport(t, func(r *rig) {
		// The store takes the results, which frees their slots, but the node never hears so.
		var heard atomic.Bool
		r.link.complete = func(ctx context.Context, p agora.DispatchCompleteParams) (agora.Dispatch, error) {
			if d, err := r.link.Store.DispatchComplete(ctx, p); heard.Load() {
				return d, err
			}
			return agora.Dispatch{}, errConnectionLost
		}
		r.opts.MaxConcurrent = 1
		r.start(echo.New())
		var last string
		for i := range 5 {
			last = r.send(fmt.Sprint(i))
		}
		r.spoolHolds(4)
		d, err := r.caller.DispatchGet(r.Context(), agora.DispatchGetParams{ID: last, WaitMS: 200})
		if err != nil || d.Status != agora.Pending {
			r.Errorf("the fifth dispatch is %s, %v; want it left with the store", d.Status, err)
		}
		heard.Store(true)
		r.completed(last, 1, "4")
	})
}
