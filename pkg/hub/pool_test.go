package hub_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

// poolWorker registers a node whose one agent, coder, has the capability go.
func poolWorker(s *testkit.Store, nodeID string, slots int, change ...func(*agora.Profile)) *testkit.Worker {
	w := s.Worker(nodeID, "coder")
	w.Beat.Agents[0].Capabilities, w.Beat.Capacity.MaxConcurrent, w.Beat.LeaseSeconds = []string{"go"}, slots, 600
	for _, f := range change {
		f(&w.Beat.Profile)
	}
	w.Heartbeat()
	return w
}

// pollOnce claims as a dsh-agora 0.6 worker does, and returns nil if there is nothing.
func pollOnce(t *testing.T, w *testkit.Worker) *agora.Dispatch {
	return check.Must(w.Service.DispatchClaim(t.Context(), agora.DispatchClaimParams{NodeID: w.Beat.NodeID, InstanceID: w.Beat.InstanceID})).Dispatch
}

func wantIdle(t *testing.T, w *testkit.Worker) {
	t.Helper()
	if d := pollOnce(t, w); d != nil {
		t.Fatalf("node %s claimed %q", w.Beat.NodeID, d.Prompt)
	}
}

// heldClaim starts a claim that waits, and returns a function that awaits what it won.
func heldClaim(t *testing.T, w *testkit.Worker) func() agora.Dispatch {
	wait := async(func() (agora.Claims, error) {
		return w.Service.DispatchClaim(t.Context(), agora.DispatchClaimParams{NodeID: w.Beat.NodeID, InstanceID: w.Beat.InstanceID, WaitMS: longWait})
	})
	return func() agora.Dispatch { return *check.Must(wait()).Dispatch }
}

func pooled(prompt string) agora.Request {
	return agora.Request{RuntimeTargetRef: "any:go", Prompt: prompt}
}

func whereIs(d agora.Dispatch) string {
	return fmt.Sprintf("%s,%s,%s,%s", d.NodeID, d.RuntimeTargetRef, d.Pool, d.Waiting)
}

func inSession(id string) agora.Outcome {
	o := testkit.Answer("done")
	o.SessionID = agora.Optional(id)
	return o
}

func TestPooledWorkMovesWhenItsNodeIsLost(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		a, b, other, c := poolWorker(s, "a", 1), poolWorker(s, "b", 1), s.Worker("other"), s.Client("c")
		request := pooled("x")
		request.IdempotencyKey = "k"
		d := check.Must(create(t, c, request))
		check.Equal(t, "new", whereIs(d), ",any:go,any:go,queued")
		wantIdle(t, other)
		first := *pollOnce(t, a)
		check.Equal(t, "claimed", whereIs(first), "a,dsh:a:coder,any:go,")
		wantIdle(t, b)

		s.Advance(121 * time.Second)
		check.Equal(t, "lost", whereIs(get(t, c, d.ID)), ",any:go,any:go,queued")
		check.Must(a.Service.DispatchRenew(t.Context(), agora.DispatchRenewParams{Fence: first.Fence()}))
		check.Equal(t, "resumed", whereIs(get(t, c, d.ID)), "a,dsh:a:coder,any:go,")

		moved := heldClaim(t, b)
		s.Advance(121 * time.Second)
		next := moved()
		check.Fails(t, check.Err(a.Service.DispatchRenew(t.Context(), agora.DispatchRenewParams{Fence: first.Fence()})), agora.ErrFenced)
		late := agora.DispatchCompleteParams{Fence: first.Fence(), Outcome: testkit.Answer("late")}
		check.Fails(t, check.Err(a.Service.DispatchComplete(t.Context(), late)), agora.ErrLate)
		b.Complete(next, "done")
		check.Equal(t, "log", story(logOf(t, c, d.ID, 0)), "<started><requeued><resumed><requeued><started><late_result><finished>")

		replayed := check.Must(create(t, c, request))
		check.Equal(t, "replay", replayed.ID+whereIs(replayed)+replayed.Answer(), d.ID+"b,dsh:b:coder,any:go,done")
		request.RuntimeTargetRef = "dsh:b:coder"
		check.Fails(t, check.Err(create(t, c, request)), agora.ErrConflict, "runtime_target_ref")
		check.Equal(t, "listed", ids(check.Must(c.DispatchList(t.Context(), agora.DispatchListParams{NodeID: "b"})).Dispatches), []string{d.ID})
		for _, ref := range []string{"any:go", "dsh:b:coder"} {
			check.Equal(t, ref, ids(check.Must(c.DispatchSearch(t.Context(), agora.DispatchSearchParams{RuntimeTargetRef: ref})).Dispatches), []string{d.ID})
		}

		// A caller that waits learns who did the work, and a removed node gives work back.
		claimed := heldClaim(t, a)
		waited := async(func() (agora.Dispatch, error) {
			return c.DispatchCreate(t.Context(), agora.DispatchCreateParams{Request: pooled("y"), WaitMS: longWait})
		})
		claimed()
		moved = heldClaim(t, b)
		check.Must(s.Admin().NodeRemove(t.Context(), agora.NodeRemoveParams{NodeID: "a"}))
		b.Fail(moved(), "broke")
		failed := check.Must(waited())
		check.Equal(t, "waited for", whereIs(failed), "b,dsh:b:coder,any:go,")
		check.Equal(t, "retried", whereIs(check.Must(c.DispatchRetry(t.Context(), agora.IDParams{ID: failed.ID}))), ",any:go,any:go,queued")
	})
}

func TestWhoIsInAPool(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		plain := poolWorker(s, "plain", 1)
		able := poolWorker(s, "able", 1, func(p *agora.Profile) {
			p.Workspaces, p.Agents[0].Features = []string{"app"}, []agora.Feature{agora.FeatureTimeLimit}
		})
		echo := poolWorker(s, "echo", 1, func(p *agora.Profile) { p.Agents[0].AgentRef, p.Agents[0].Diagnostic = "echo", true })
		c, limited := s.Client("c"), s.Client("limited", "dsh:able:coder")
		timed := agora.Limits{MaxSeconds: 5}

		for name, q := range map[string]agora.Request{
			"workspace": {RuntimeTargetRef: "any:go", WorkspaceAlias: "app"},
			"limits":    {RuntimeTargetRef: "any:coder", Limits: timed, Priority: -3, QueueSeconds: 60},
			"token":     {RuntimeTargetRef: "any:go"},
		} {
			caller := c
			if q.Prompt = name; name == "token" {
				caller = limited
			}
			check.Must(create(t, caller, q))
			wantIdle(t, plain)
			wantIdle(t, echo)
			got := able.Claim()
			check.Equal(t, name, []any{got.Limits, got.Priority, got.QueueSeconds}, []any{q.Limits, q.Priority, q.QueueSeconds})
			able.Fail(got, "broke")
			check.Must(s.Admin().DispatchRetry(t.Context(), agora.IDParams{ID: got.ID}))
			wantIdle(t, plain)
			able.Complete(able.Claim(), "done")
		}
		check.Must(create(t, c, agora.Request{RuntimeTargetRef: "any:echo", Prompt: "x"}))
		check.Equal(t, "by name", echo.Claim().RuntimeTargetRef, "dsh:echo:echo")

		refused := func(caller agora.Service, q agora.Request, mentions ...string) {
			t.Helper()
			q.Prompt = "x"
			check.Fails(t, check.Err(create(t, caller, q)), agora.ErrInvalid, mentions...)
		}
		refused(c, agora.Request{RuntimeTargetRef: "any:rust"}, `"any:rust" matches no agent`, "coder, echo, go")
		refused(c, agora.Request{RuntimeTargetRef: "any:"}, "any:<capability>")
		refused(limited, agora.Request{RuntimeTargetRef: "any:echo"}, "this token may use")
		refused(c, agora.Request{RuntimeTargetRef: "any:go", WorkspaceAlias: "web"}, "workspace_alias")
		refused(c, agora.Request{RuntimeTargetRef: "any:go", Limits: agora.Limits{MaxTokens: 1}}, "token_limit")
		refused(c, agora.Request{RuntimeTargetRef: "dsh:plain:coder", Limits: timed}, "dsh:plain:coder", "time_limit")

		check.Must(create(t, limited, pooled("first")))
		able.Claim()
		d := check.Must(create(t, limited, pooled("second")))
		check.Equal(t, "its only agent is busy", d.Waiting, agora.WaitNodeFull)
		s.Advance(time.Hour)
		check.Equal(t, "all are offline", get(t, limited, d.ID).Waiting, agora.WaitNodeOffline)
		able.Beat.Agents[0].Capabilities = nil
		able.Heartbeat()
		check.Equal(t, "none is left", get(t, limited, d.ID).Waiting, agora.WaitAgentMissing)
		wantIdle(t, able)
	})
}

func TestPoolAsTheDefaultTarget(t *testing.T) {
	s := testkit.StartStore(t, func(s *config.Server) { s.DefaultTarget = "any:go" })
	w := poolWorker(s, "a", 1)
	s.Worker("b", "writer")
	check.Equal(t, "default", whereIs(send(t, s.Client("c"), "x")), ",any:go,any:go,queued")
	check.Equal(t, "outside the pool", send(t, s.Client("limited", "dsh:b:writer"), "y").RuntimeTargetRef, "dsh:b:writer")
	check.Equal(t, "claimed", w.Claim().Prompt, "x")
	targets := check.Must(s.Admin().TargetList(t.Context(), agora.Page{})).Targets
	check.Equal(t, "listed", []string{targets[0].DefaultPool, targets[1].DefaultPool}, []string{"any:go", ""})
}

func TestSessionsStayWithTheirAgentInAPool(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		a, b, c := poolWorker(s, "a", 2), poolWorker(s, "b", 2), s.Client("c")
		turn := func(prompt string, priority int) agora.Dispatch {
			q := pooled(prompt)
			q.ContextID, q.Priority = "chat", priority
			return check.Must(create(t, c, q))
		}
		turn("1", 0)
		check.Equal(t, "a later turn", turn("2", 9).Waiting, agora.WaitContextBusy)
		first := b.Claim()
		check.Equal(t, "first", first.Prompt, "1")
		wantIdle(t, a)
		b.Finish(first, inSession("s1"))
		wantIdle(t, a)
		next := b.Claim()
		check.Equal(t, "continued", next.Prompt+string(next.SessionID), "2s1")
		b.Restart()
		wantIdle(t, a)
		b.Finish(b.Claim(), inSession("s1"))

		resume := agora.DispatchCreateParams{Request: pooled("by id"), SessionID: "s1"}
		check.Fails(t, check.Err(s.Client("stranger").DispatchCreate(t.Context(), resume)), agora.ErrForbidden, "session_id")
		byID := check.Must(c.DispatchCreate(t.Context(), resume))
		check.Equal(t, "a named session", whereIs(byID), "b,dsh:b:coder,any:go,queued")
		check.Equal(t, "a new turn", whereIs(turn("3", 0)), "b,dsh:b:coder,any:go,queued")
		wantIdle(t, a)

		check.Must(s.Admin().NodeRemove(t.Context(), agora.NodeRemoveParams{NodeID: "b"}))
		check.Equal(t, "the named session", get(t, c, byID.ID).Status, agora.Cancelled)
		afresh := a.Claim()
		check.Equal(t, "afresh", afresh.Prompt+string(afresh.SessionID), "3")
		a.Finish(afresh, inSession("s2"))

		b = poolWorker(s, "b", 2)
		turn("4", 0)
		wantIdle(t, b)
		check.Equal(t, "reset", check.Must(c.ContextReset(t.Context(), agora.ContextResetParams{ContextID: "chat", RuntimeTargetRef: "any:go"})).Count, 1)
		afresh = b.Claim()
		check.Equal(t, "after a reset", afresh.Prompt+string(afresh.SessionID), "4")
	})
}

func TestServersShareAPool(t *testing.T) {
	const contexts, turns = 8, 6
	first := testkit.StartStore(t, testkit.OnPostgres(t))
	servers := []*testkit.Store{first, first.Replica()}
	ctx, stop := context.WithCancel(t.Context())
	var workers, callers sync.WaitGroup
	defer workers.Wait()
	defer stop()
	for i := range 4 {
		w := poolWorker(servers[i%2], fmt.Sprint("n", i), 1)
		workers.Go(func() {
			for ctx.Err() == nil {
				// The wait outlasts the callers', so a lost wake-up fails the test.
				won, _ := w.Service.DispatchClaim(ctx, agora.DispatchClaimParams{NodeID: w.Beat.NodeID, InstanceID: w.Beat.InstanceID, WaitMS: longWait})
				if d := won.Dispatch; d != nil {
					w.Finish(*d, inSession(string(d.SessionID)+d.Prompt))
				}
			}
		})
	}
	clients := []agora.Service{servers[0].Client("c"), servers[1].Client("c")}
	sessions := make([]string, contexts)
	for i := range contexts {
		callers.Go(func() {
			var last agora.Dispatch
			for turn := range turns {
				q := pooled(fmt.Sprint(turn))
				q.ContextID = agora.Optional(fmt.Sprint("chat", i))
				last = check.Must(create(t, clients[turn%2], q))
			}
			sessions[i] = string(check.Must(clients[0].DispatchGet(ctx, agora.DispatchGetParams{ID: last.ID, WaitMS: longWait - 5000})).SessionID)
		})
	}
	callers.Wait()
	check.Equal(t, "the turns that each session has had", sessions, slices.Repeat([]string{"012345"}, contexts))
}
