package hub_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

func direct(prompt string) agora.Request {
	return agora.Request{RuntimeTargetRef: "dsh:a:coder", Prompt: prompt}
}

// drain runs n dispatches one after another, and returns their prompts.
func drain(w *testkit.Worker, n int) (prompts []string) {
	for range n {
		d := w.Claim()
		w.Complete(d, "done")
		prompts = append(prompts, d.Prompt)
	}
	return prompts
}

func TestCallersShareANode(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		w, busy, quiet := poolWorker(s, "a", 1), s.Client("busy"), s.Client("quiet")
		for i, priority := range []int{0, 0, 100, 0, -1, 50, 0, 0, 0} {
			q := []agora.Request{direct(""), pooled("")}[i%2]
			q.Prompt, q.Priority = fmt.Sprint("busy", i), priority
			check.Must(create(t, busy, q))
		}
		for i := range 4 {
			check.Must(create(t, quiet, pooled(fmt.Sprint("quiet", i))))
		}
		check.Equal(t, "one slot", drain(w, 5), []string{"busy2", "quiet0", "busy5", "quiet1", "busy0"})

		w.Beat.Capacity.MaxConcurrent = 4
		w.Heartbeat()
		var prompts []string
		for _, d := range check.Must(w.Service.DispatchClaim(t.Context(), agora.DispatchClaimParams{NodeID: "a", InstanceID: w.Beat.InstanceID, Max: 10})).Dispatches {
			prompts = append(prompts, d.Prompt)
			w.Complete(d, "done")
		}
		slices.Sort(prompts)
		check.Equal(t, "four slots", prompts, []string{"busy1", "busy3", "quiet2", "quiet3"})
		check.Equal(t, "the rest", drain(w, 4), []string{"busy6", "busy7", "busy8", "busy4"})
	})
}

func TestQueueDeadline(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		w, c := poolWorker(s, "a", 1), s.Client("c")
		within := func(q agora.Request, seconds int) agora.Dispatch {
			q.QueueSeconds = seconds
			return check.Must(create(t, c, q))
		}
		within(direct("started in time"), 30)
		w.Claim()
		turn := pooled("late")
		turn.ContextID = "chat"
		late := within(turn, 30)
		turn.Prompt = "patient"
		within(turn, 3600)
		w.Restart()

		// No sweep has run since the deadline when the node claims.
		s.Stop()
		s.Advance(31 * time.Second)
		s.Start()
		check.Equal(t, "a second attempt", drain(w, 1), []string{"started in time"})
		if d := pollOnce(t, w); d != nil { // the server's own sweep has let the next turn go
			check.Equal(t, "claimed", d.Prompt, "patient")
			w.Restart()
		}
		s.Advance(0)
		late = get(t, c, late.ID)
		check.Equal(t, "overdue", []any{late.Status, late.Attempt, late.Failure}, []any{agora.Failed, 0, agora.FailQueueDeadline.Failure()})
		check.Equal(t, "the next turn", drain(w, 1), []string{"patient"})
	})
}

func childOf(parent agora.Dispatch, q agora.Request) agora.Request {
	q.ParentID = parent.ID
	return q
}

func TestAParentYieldsItsSlot(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		w, c, agent := poolWorker(s, "a", 1), s.Client("c"), s.Client("agent")
		root := direct("root")
		root.ContextID = "chat"
		queued := check.Must(create(t, c, root))
		check.Fails(t, check.Err(create(t, agent, childOf(queued, direct("x")))), agora.ErrConflict, "parent_dispatch_id")
		line := []agora.Dispatch{w.Claim()}
		check.Fails(t, check.Err(create(t, c, childOf(line[0], root))), agora.ErrInvalid, "context_id")
		check.Must(create(t, c, direct("unrelated")))

		for range agora.MaxDepth {
			parent, claimed := line[len(line)-1], heldClaim(t, w)
			check.Must(create(t, agent, childOf(parent, pooled("child"))))
			line = append(line, claimed())
			check.Equal(t, "parent", line[len(line)-1].ParentID, parent.ID)
		}
		check.Fails(t, check.Err(create(t, agent, childOf(line[agora.MaxDepth], direct("x")))), agora.ErrInvalid, "deep")
		sibling := check.Must(create(t, agent, childOf(line[0], direct("sibling"))))
		check.Equal(t, "a slot is yielded once", get(t, agent, sibling.ID).Waiting, agora.WaitNodeFull)
		wantIdle(t, w)
		for _, d := range line[1:] {
			w.Complete(d, "done")
		}
		check.Equal(t, "next", drain(w, 1), []string{"sibling"})
		wantIdle(t, w)
		w.Complete(line[0], "done")
		check.Equal(t, "last", drain(w, 1), []string{"unrelated"})
		check.Fails(t, check.Err(create(t, agent, childOf(line[0], direct("x")))), agora.ErrConflict, "not a running dispatch")
	})
}

func TestCancellingAParentCancelsItsDescendants(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		w, c, agent := poolWorker(s, "a", 9), s.Client("c"), s.Client("agent")
		start := func(by agora.Service, q agora.Request) agora.Dispatch {
			check.Must(create(t, by, q))
			return w.Claim()
		}
		parent, other := start(c, direct("parent")), start(c, direct("other"))
		child, detached := start(agent, childOf(parent, direct("child"))), start(agent, childOf(other, direct("detached")))
		done := start(agent, childOf(parent, direct("done")))
		grandchild := check.Must(create(t, agent, childOf(child, pooled("grandchild"))))
		w.Complete(done, "done")
		w.Complete(other, "done")

		check.Must(c.DispatchCancel(t.Context(), agora.DispatchCancelParams{ID: parent.ID}))
		s.Advance(0)
		for _, d := range []agora.Dispatch{child, grandchild} {
			got := get(t, agent, d.ID)
			check.Equal(t, d.Prompt, []any{got.Status, string(got.Error)}, []any{agora.Cancelled, "its parent failed or was cancelled"})
		}
		check.Equal(t, "a child that had ended", get(t, agent, done.ID).Status, agora.Completed)
		check.Equal(t, "the child of a parent that completed", get(t, agent, detached.ID).Status, agora.Claimed)
	})
}

func TestAFailedParentTakesItsDescendantsWithIt(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		w, c := poolWorker(s, "a", 9), s.Client("c")
		parent := check.Must(create(t, c, direct("parent")))
		running := w.Claim()
		check.Must(create(t, c, childOf(parent, direct("child"))))
		child := w.Claim()
		grandchild := check.Must(create(t, c, childOf(child, pooled("grandchild"))))
		w.Fail(running, "broken")
		s.Advance(0)
		for _, d := range []agora.Dispatch{child, grandchild} {
			got := get(t, c, d.ID)
			check.Equal(t, d.Prompt, []any{got.Status, string(got.Error)}, []any{agora.Cancelled, "its parent failed or was cancelled"})
		}
	})
}

func TestExclusiveWorkspace(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		c := s.Client("c")
		w := poolWorker(s, "a", 9, func(p *agora.Profile) { p.Workspaces, p.ExclusiveWorkspaces = []string{"app", "docs"}, []string{"app"} })
		in := func(workspace agora.Optional, q agora.Request) agora.Dispatch {
			q.WorkspaceAlias = workspace
			return check.Must(create(t, c, q))
		}
		first, named, byDefault := in("", direct("first")), in("app", pooled("named")), in("", direct("default"))
		shared := []string{in("docs", direct("x")).ID, in("docs", pooled("y")).ID}
		won := check.Must(w.Service.DispatchClaim(t.Context(), agora.DispatchClaimParams{NodeID: "a", InstanceID: w.Beat.InstanceID, Max: 9})).Dispatches
		check.Equal(t, "won", ids(won), append([]string{first.ID}, shared...))
		for _, d := range []agora.Dispatch{named, byDefault} {
			check.Equal(t, d.Prompt, get(t, c, d.ID).Waiting, agora.WaitWorkspaceBusy)
		}

		in("app", childOf(first, direct("child")))
		in("app", childOf(first, direct("sibling")))
		child := w.Claim()
		check.Equal(t, "yielded to", child.Prompt, "child")
		wantIdle(t, w)
		w.Complete(child, "done")
		check.Equal(t, "then to", drain(w, 1), []string{"sibling"})
		wantIdle(t, w)

		s.Advance(121 * time.Second)
		stillRunning := agora.DispatchClaimParams{NodeID: "a", InstanceID: w.Beat.InstanceID, Max: 9, Holding: ids(won)}
		check.Equal(t, "won while a lease has lapsed", ids(check.Must(w.Service.DispatchClaim(t.Context(), stillRunning)).Dispatches), nil)
		for _, d := range won {
			w.Complete(d, "done")
		}
		check.Equal(t, "in turn", drain(w, 2), []string{"named", "default"})
	})
}
