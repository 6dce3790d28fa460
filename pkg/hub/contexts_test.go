package hub_test

import (
	"testing"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

var chat = agora.Request{RuntimeTargetRef: "a", Prompt: "p", ContextID: "chat/1"}

// turn runs one dispatch to an end in a session, and returns the session that it was given.
func turn(t *testing.T, w *testkit.Worker, caller agora.Service, q agora.Request, session agora.Optional) agora.Optional {
	check.Must(create(t, caller, q))
	d := w.Claim()
	w.Finish(d, agora.Outcome{Status: agora.Completed, SessionID: session})
	return d.SessionID
}

func TestAContextContinuesOneSession(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		w, sender := s.Worker("n", "a", "b"), s.Client("sender")
		check.Equal(t, "the first", turn(t, w, sender, chat, "s1"), "")
		s.Stop()
		s.Start()
		check.Equal(t, "after a restart, with a new token", turn(t, w, s.Client("sender"), chat, "s1"), "s1")

		otherTarget, otherContext, noContext, otherFolder := chat, chat, chat, chat
		otherTarget.RuntimeTargetRef, otherContext.ContextID, noContext.ContextID, otherFolder.WorkspaceAlias = "b", "chat/2", "", "w"
		check.Equal(t, "another caller", turn(t, w, s.Client("stranger"), chat, "s2"), "")
		check.Equal(t, "another target", turn(t, w, sender, otherTarget, "s3"), "")
		check.Equal(t, "another context", turn(t, w, sender, otherContext, "s4"), "")
		check.Equal(t, "no context", turn(t, w, sender, noContext, "s5"), "")

		for range 2 {
			s.Advance(50 * time.Minute)
			check.Equal(t, "each use starts the idle time again", turn(t, w, sender, chat, ""), "s1")
		}
		s.Advance(time.Hour)
		check.Equal(t, "after the idle time", turn(t, w, sender, chat, "s6"), "")
		check.Equal(t, "another workspace", turn(t, w, sender, otherFolder, "s7"), "")
	}, func(settings *config.Server) { settings.ContextTTL = time.Hour })
}

func TestAContextKeepsASessionInEachWorkspace(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		w, sender := s.Worker("n", "a", "b"), s.Client("sender")
		w.Beat.Workspaces, w.Beat.Agents[1].WorkspaceAlias = []string{"site", "docs", "new"}, "docs"
		w.Heartbeat()
		to := func(target string, workspace agora.Optional) agora.Request {
			q := chat
			q.RuntimeTargetRef, q.WorkspaceAlias = target, workspace
			return q
		}
		check.Equal(t, "the first", turn(t, w, sender, to("a", "site"), "s1"), "")
		check.Equal(t, "elsewhere", turn(t, w, sender, to("a", "docs"), "s2"), "")
		check.Equal(t, "back", turn(t, w, sender, to("a", "site"), "s1"), "s1")
		check.Equal(t, "the node's default", turn(t, w, sender, to("a", ""), "s1"), "s1")
		turn(t, w, sender, to("b", ""), "s3")
		check.Equal(t, "the agent's default", turn(t, w, sender, to("b", "docs"), "s3"), "s3")

		check.Must(sender.DispatchCreate(t.Context(), agora.DispatchCreateParams{Request: to("a", "docs"), SessionID: "s1"}))
		w.Fail(w.Claim(), "the session works in another folder")
		check.Equal(t, "after a failure elsewhere", turn(t, w, sender, to("a", "site"), "s1"), "s1")
		check.Equal(t, "where it failed", turn(t, w, sender, to("a", "docs"), "s2"), "s2")

		check.Must(create(t, sender, to("a", "new")))
		running := w.Claim()
		s.Advance(time.Second)
		check.Equal(t, "contexts reset", check.Must(sender.ContextReset(t.Context(), agora.ContextResetParams{ContextID: "chat/1", RuntimeTargetRef: "a"})).Count, 1)
		w.Finish(running, agora.Outcome{Status: agora.Completed, SessionID: "s4"})
		for _, workspace := range w.Beat.Workspaces {
			check.Equal(t, "after a reset, in "+workspace, turn(t, w, sender, to("a", agora.Optional(workspace)), ""), "")
		}
	})
}

func TestAContextsWorkspacesExpireApart(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		w, sender, elsewhere := s.Worker("n", "a"), s.Client("sender"), chat
		elsewhere.WorkspaceAlias = "w"
		turn(t, w, sender, chat, "s1")
		s.Advance(40 * time.Minute)
		turn(t, w, sender, elsewhere, "s2")
		s.Advance(40 * time.Minute)
		check.Equal(t, "sessions", []agora.Optional{turn(t, w, sender, chat, ""), turn(t, w, sender, elsewhere, "")}, []agora.Optional{"", "s2"})
	}, func(settings *config.Server) { settings.ContextTTL = time.Hour })
}

func TestAContextRunsInOrder(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		w, sender := s.Worker("n", "a"), s.Client("sender")
		first, dropped, last := check.Must(create(t, sender, chat)), check.Must(create(t, sender, chat)), check.Must(create(t, sender, chat))
		strangers := check.Must(create(t, s.Client("stranger"), chat))
		won := check.Must(w.Service.DispatchClaim(t.Context(), claimOf(w, 10))).Dispatches
		check.Equal(t, "claimed", ids(won), []string{first.ID, strangers.ID})
		check.Equal(t, "waiting", get(t, sender, last.ID).Waiting, agora.WaitContextBusy)

		s.Advance(pastLease)
		check.Equal(t, "while the first is past its lease", ids(check.Must(w.Service.DispatchClaim(t.Context(), claimOf(w, 10, first.ID, strangers.ID))).Dispatches), nil)
		held := claimOf(w, 10, first.ID, strangers.ID)
		held.WaitMS = longWait
		next := async(func() (agora.Claims, error) { return w.Service.DispatchClaim(t.Context(), held) })
		check.Must(sender.DispatchCancel(t.Context(), agora.DispatchCancelParams{ID: dropped.ID}))
		w.Finish(won[0], agora.Outcome{Status: agora.Completed, SessionID: "s1"})
		d := check.Must(next()).Dispatches[0]
		check.Equal(t, "the next, with the session that the first made", []string{d.ID, string(d.SessionID)}, []string{last.ID, "s1"})
	})
}

func TestAContextIsNeverWedged(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		w, sender := s.Worker("n", "a"), s.Client("sender")
		turn(t, w, sender, chat, "s1")
		check.Must(create(t, sender, chat))
		w.Finish(w.Claim(), agora.Outcome{Status: agora.Failed, SessionID: "s1", Error: "the model is down"})
		check.Must(create(t, sender, chat))
		d := w.Claim()
		w.Report(d, agora.Event{Type: agora.EventProgress, Progress: &agora.ProgressNote{Phase: "session_ready"}})
		w.Fail(d, "the model is down, says a 0.6 worker")

		check.Must(create(t, sender, chat))
		d = w.Claim()
		check.Equal(t, "after failures inside the session", d.SessionID, "s1")
		w.Fail(d, "the session cannot be resumed")
		check.Must(sender.DispatchRetry(t.Context(), agora.IDParams{ID: d.ID}))
		check.Equal(t, "after a failure to resume", w.Claim().SessionID, "")
	})
}

func TestResettingAContext(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		w, sender, stranger := s.Worker("n", "a"), s.Client("sender"), s.Client("stranger")
		reset := func(caller agora.Service, target, owner string) int {
			return check.Must(caller.ContextReset(t.Context(), agora.ContextResetParams{ContextID: "chat/1", RuntimeTargetRef: target, Owner: owner})).Count
		}
		turn(t, w, sender, chat, "s1")
		turn(t, w, stranger, chat, "s2")
		check.Equal(t, "someone else's, and another target's", []int{reset(stranger, "", "client:sender"), reset(sender, "b", "")}, []int{0, 0})

		check.Must(create(t, sender, chat))
		running := w.Claim()
		s.Advance(time.Second)
		check.Equal(t, "its own", reset(sender, "a", ""), 1)
		w.Finish(running, agora.Outcome{Status: agora.Completed, SessionID: "s1"})
		check.Equal(t, "afterwards", []agora.Optional{turn(t, w, sender, chat, "s3"), turn(t, w, stranger, chat, "s2")}, []agora.Optional{"", "s2"})
		check.Equal(t, "by the admin", reset(s.Admin(), "", ""), 2)
	})
}
