package hub_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

const pastLease = 121 * time.Second

func claimOf(w *testkit.Worker, most int, holding ...string) agora.DispatchClaimParams {
	return agora.DispatchClaimParams{NodeID: w.Beat.NodeID, InstanceID: w.Beat.InstanceID, Max: most, Holding: holding}
}

func complete(t *testing.T, w *testkit.Worker, f agora.Fence, answer string) (agora.Dispatch, error) {
	return w.Service.DispatchComplete(t.Context(), agora.DispatchCompleteParams{Fence: f, Outcome: testkit.Answer(answer)})
}

// wantFenced checks that no write gets through f.
func wantFenced(t *testing.T, w *testkit.Worker, f agora.Fence) {
	t.Helper()
	ctx := t.Context()
	check.Fails(t, check.Err(w.Service.DispatchRenew(ctx, agora.DispatchRenewParams{Fence: f})), agora.ErrFenced)
	check.Fails(t, check.Err(w.Service.DispatchReport(ctx, agora.DispatchReportParams{Fence: f, Report: agora.Report{Events: []agora.Event{text("x")}}})), agora.ErrFenced)
	check.Fails(t, check.Err(w.Service.ProgressAdd(ctx, agora.ProgressAddParams{Fence: f, Sequence: 9, ProgressNote: agora.ProgressNote{Phase: "x"}})), agora.ErrFenced)
}

func TestWrongFenceChangesNothing(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		w := s.Worker("n")
		send(t, s.Admin(), "p")
		d := w.Claim()
		other := s.Worker("other")
		before := get(t, s.Admin(), d.ID)
		check.Equal(t, "the token shown to readers", before.ClaimToken, "")

		wrongToken, wrongInstance, wrongID, wrongNode := d.Fence(), d.Fence(), d.Fence(), d.Fence()
		wrongToken.ClaimToken, wrongInstance.InstanceID, wrongID.ID, wrongNode.NodeID = "guess", "guess", "dispatch-guess", "other"
		for f, by := range map[agora.Fence]*testkit.Worker{wrongToken: w, wrongInstance: w, wrongID: w, wrongNode: other} {
			wantFenced(t, by, f)
			check.Fails(t, check.Err(complete(t, by, f, "forged")), agora.ErrFenced)
		}
		check.Equal(t, "the dispatch", get(t, s.Admin(), d.ID), before)
	})
}

func TestSupersededResultIsKeptAsLate(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		w := s.Worker("n")
		send(t, s.Admin(), "p")
		first := w.Claim()
		w.Report(first, text("one"))
		s.Advance(pastLease)
		retry := w.Claim()
		check.Equal(t, "attempt", retry.Attempt, 2)

		wantFenced(t, w, first.Fence())
		check.Fails(t, check.Err(complete(t, w, first.Fence(), "late")), agora.ErrLate)
		check.Fails(t, check.Err(complete(t, w, first.Fence(), "late again")), agora.ErrLate)
		elsewhere := first.Fence()
		elsewhere.NodeID = "other"
		check.Fails(t, check.Err(complete(t, s.Worker("other"), elsewhere, "from another node")), agora.ErrFenced)
		check.Equal(t, "status", get(t, s.Admin(), first.ID).Status, agora.Claimed)

		w.Report(retry, text("two"))
		w.Complete(retry, "winner")
		repeat := check.Must(w.Service.DispatchComplete(t.Context(), agora.DispatchCompleteParams{Fence: retry.Fence(), Outcome: agora.Outcome{Status: agora.Failed}}))
		check.Equal(t, "a repeat gets the first result", repeat.Answer(), "winner")

		events := logOf(t, s.Admin(), first.ID, 0)
		check.Equal(t, "log", story(events), "<started>one<requeued><started><late_result>two<finished>")
		check.Equal(t, "late", []any{events[4].Attempt, events[4].Outcome.Answer()}, []any{1, "late"})
		check.Equal(t, "finished", []any{events[6].Attempt, events[6].Outcome.Answer()}, []any{2, "winner"})
	})
}

func TestFenceIsTheTokenAndNotTheClock(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		w := s.Worker("n")
		send(t, s.Admin(), "p")
		d := w.Claim()
		s.Advance(pastLease)
		check.Equal(t, "swept", get(t, s.Admin(), d.ID).Status, agora.Pending)
		check.Equal(t, "claimed by the node that holds it", ids(check.Must(w.Service.DispatchClaim(t.Context(), claimOf(w, 5, d.ID))).Dispatches), nil)
		check.Equal(t, "renewed", check.Must(w.Service.DispatchRenew(t.Context(), agora.DispatchRenewParams{Fence: d.Fence()})).Status, agora.Claimed)
		s.Advance(pastLease)
		done := check.Must(complete(t, w, d.Fence(), "still good"))
		check.Equal(t, "result", []any{done.Status, done.Attempt, done.Answer()}, []any{agora.Completed, 1, "still good"})
		check.Equal(t, "log", story(logOf(t, s.Admin(), d.ID, 0)), "<started><requeued><resumed><requeued><finished>")
	})
}

func TestLeasesGetOnePeriodAfterAnOutage(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		w := s.Worker("n")
		d := check.Must(create(t, s.Admin(), agora.Request{Prompt: "p", MaxAttempts: 1}))
		w.Claim()
		s.Stop()
		s.Advance(time.Hour)
		s.Start()
		s.Advance(time.Minute)
		check.Equal(t, "within the period", get(t, s.Admin(), d.ID).Status, agora.Claimed)
		s.Advance(61 * time.Second)
		check.Equal(t, "after it", get(t, s.Admin(), d.ID).Status, agora.Failed)
	})
}

func TestAttemptsAreCapped(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		w := s.Worker("n")
		d := send(t, s.Admin(), "p")
		var last agora.Dispatch
		for range agora.DefaultMaxAttempts {
			last = w.Claim()
			s.Advance(pastLease)
		}
		check.Fails(t, check.Err(complete(t, w, last.Fence(), "too late")), agora.ErrLate)
		d = get(t, s.Admin(), d.ID)
		check.Equal(t, "end", []any{d.Status, string(d.Error)}, []any{agora.Failed, "attempt 3 of 3 was lost: its node stopped renewing the lease"})
		check.Equal(t, "the end of the log", story(logOf(t, s.Admin(), d.ID, 4)), "<started><finished><late_result>")
		check.Equal(t, "past the finish", story(logOf(t, s.Admin(), d.ID, 6)), "<late_result>")
	})
}

func TestCancelReachesAHeldRenew(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		w, client := s.Worker("n"), s.Client("c")
		send(t, client, "p")
		d := w.Claim()
		renew := async(func() (agora.Dispatch, error) {
			return w.Service.DispatchRenew(t.Context(), agora.DispatchRenewParams{Fence: d.Fence(), WaitMS: longWait})
		})
		w.Report(d, text("working"))
		cancelled := check.Must(client.DispatchCancel(t.Context(), agora.DispatchCancelParams{ID: d.ID, Reason: "enough"}))
		check.Equal(t, "cancelled", []any{cancelled.Status, string(cancelled.Error), cancelled.Prompt}, []any{agora.Cancelled, "enough", "p"})
		check.Fails(t, check.Err(renew()), agora.ErrFenced, "cancelled")
		check.Equal(t, "a second cancel", check.Must(client.DispatchCancel(t.Context(), agora.DispatchCancelParams{ID: d.ID})), cancelled)
		check.Fails(t, check.Err(complete(t, w, d.Fence(), "anyway")), agora.ErrLate)
		check.Equal(t, "status", get(t, client, d.ID).Status, agora.Cancelled)
	})
}

func TestClaimsRespectOrderAndCapacity(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		w := s.Worker("n")
		w.Beat.Capacity.MaxConcurrent = 2
		w.Heartbeat()
		a, b, c := send(t, s.Admin(), "a"), send(t, s.Admin(), "b"), send(t, s.Admin(), "c")
		won := check.Must(w.Service.DispatchClaim(t.Context(), claimOf(w, 10))).Dispatches
		check.Equal(t, "won", ids(won), []string{a.ID, b.ID})
		check.Equal(t, "a claim whose answer was lost", check.Must(w.Service.DispatchClaim(t.Context(), claimOf(w, 10, a.ID))).Dispatches, won[1:])
		check.Equal(t, "a 0.6 claim on a full node", check.Must(w.Service.DispatchClaim(t.Context(), claimOf(w, 0))).Dispatch, nil)

		p := claimOf(w, 10, a.ID, b.ID)
		p.WaitMS = longWait
		held := async(func() (agora.Claims, error) { return w.Service.DispatchClaim(t.Context(), p) })
		w.Complete(won[0], "done")
		check.Equal(t, "a freed slot wakes a held claim", ids(check.Must(held()).Dispatches), []string{c.ID})
	})
}

func TestNothingIsLeasedToACallerThatHasGone(t *testing.T) {
	s := testkit.StartStore(t)
	w := s.Worker("n")
	d := send(t, s.Admin(), "p")
	gone, leave := context.WithCancel(t.Context())
	leave()
	claims, _ := w.Service.DispatchClaim(gone, claimOf(w, 0))
	check.Equal(t, "claim", claims.Dispatch, nil)
	check.Equal(t, "attempt", get(t, s.Admin(), d.ID).Attempt, 0)
}

func TestNodeSuccession(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		w := s.Worker("n")
		d := send(t, s.Admin(), "p")
		w.Claim()
		w.Restart()
		check.Equal(t, "after a restart", w.Claim().Attempt, 2)

		old := w.Beat
		old.Boot--
		check.Fails(t, check.Err(w.Service.NodeHeartbeat(t.Context(), old)), agora.ErrConflict)
		rival := w.Beat
		rival.InstanceID, rival.Boot = "rival", 0
		check.Fails(t, check.Err(w.Service.NodeHeartbeat(t.Context(), rival)), agora.ErrConflict, "another instance")
		check.Fails(t, check.Err(w.Service.DispatchClaim(t.Context(), agora.DispatchClaimParams{NodeID: "n", InstanceID: "rival"})), agora.ErrConflict)
		check.Equal(t, "refusals leave the claim", get(t, s.Admin(), d.ID).Status, agora.Claimed)

		s.Advance(91 * time.Second) // stale, while the dispatch's lease still runs
		w.Beat = rival
		w.Heartbeat()
		check.Equal(t, "after a takeover", w.Claim().Attempt, 3)

		w.Beat.Leaving = true
		w.Heartbeat()
		check.Equal(t, "presence", check.Must(s.Admin().NodeGet(t.Context(), agora.NodeParams{NodeID: "n"})).Presence, agora.Stale)
		check.Equal(t, "reason", string(get(t, s.Admin(), d.ID).Error), "attempt 3 of 3 was lost: its node shut down")
	})
}

func TestWorkWaitsForAnAgentThatItsNodeHasLost(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		w := s.Worker("n", "coder")
		d := send(t, s.Admin(), "p")
		w.Claim()
		w.Beat.Agents[0].AgentRef = "echo"
		w.Restart()
		later := send(t, s.Admin(), "later")
		check.Equal(t, "claimed", ids(check.Must(w.Service.DispatchClaim(t.Context(), claimOf(w, 10))).Dispatches), []string{later.ID})
		check.Equal(t, "waiting", get(t, s.Admin(), d.ID).Waiting, agora.WaitAgentMissing)
		w.Beat.Agents[0].AgentRef = "coder"
		w.Restart()
		check.Equal(t, "claimed once it is back", w.Claim().ID, d.ID)
	})
}

func TestRemovingANodeKeepsItsHistory(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		w, admin := s.Worker("n"), s.Admin()
		done, running, waiting := send(t, admin, "a"), send(t, admin, "b"), send(t, admin, "c")
		w.Complete(w.Claim(), "kept")
		w.Claim()
		for _, want := range []bool{true, false} {
			check.Equal(t, "removed", check.Must(admin.NodeRemove(t.Context(), agora.NodeRemoveParams{NodeID: "n", KeepTokens: true})).Removed, want)
		}
		check.Equal(t, "dispatches", []any{get(t, admin, done.ID).Answer(), get(t, admin, running.ID).Status, get(t, admin, waiting.ID).Status},
			[]any{"kept", agora.Cancelled, agora.Cancelled})
		check.Fails(t, check.Err(w.Service.DispatchClaim(t.Context(), claimOf(w, 0))), agora.ErrNotFound)
	})
}

func TestProgressIsKeptApartFromTheLease(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		w := s.Worker("n")
		send(t, s.Admin(), "p")
		d := w.Claim()
		add := func(d agora.Dispatch, sequence int, phase string) (agora.Progress, error) {
			return w.Service.ProgressAdd(t.Context(), agora.ProgressAddParams{Fence: d.Fence(), Sequence: sequence, ProgressNote: agora.ProgressNote{Phase: phase}})
		}
		s.Advance(time.Second)
		one, three := check.Must(add(d, 1, "claimed")), check.Must(add(d, 3, strings.Repeat("x", 100)))
		check.Equal(t, "a repeat", check.Must(add(d, 1, "other")), one)
		check.Fails(t, check.Err(add(d, 2, "back")), agora.ErrConflict, "sequence")
		after := get(t, s.Admin(), d.ID)
		check.Equal(t, "latest", *after.LatestProgress, three)
		check.Equal(t, "lease", []agora.Time{after.ClaimExpiresAt, after.ClaimRenewedAt, after.UpdatedAt}, []agora.Time{d.ClaimExpiresAt, d.ClaimRenewedAt, d.UpdatedAt})

		s.Advance(time.Second)
		renewed := check.Must(w.Service.DispatchRenew(t.Context(), agora.DispatchRenewParams{Fence: d.Fence(), LeaseSeconds: 15}))
		check.Equal(t, "renewal", []agora.Time{renewed.ProgressUpdatedAt, renewed.UpdatedAt, renewed.ClaimExpiresAt},
			[]agora.Time{three.CreatedAt, d.UpdatedAt, renewed.ClaimRenewedAt.AddSeconds(15)})

		w.Restart()
		retry := w.Claim()
		check.Equal(t, "a new attempt's progress", retry.LatestProgress, nil)
		w.Report(retry, agora.Event{Type: agora.EventProgress, Progress: &agora.ProgressNote{Phase: "again"}})
		page := check.Must(s.Admin().ProgressList(t.Context(), agora.ProgressListParams{ID: d.ID, Page: agora.Page{Limit: 2}}))
		check.Equal(t, "first page", page.Events, []agora.Progress{one, three})
		rest := check.Must(s.Admin().ProgressList(t.Context(), agora.ProgressListParams{ID: d.ID, Page: agora.Page{Cursor: string(page.NextCursor)}})).Events
		check.Equal(t, "the rest", []any{len(rest), rest[0].Attempt, rest[0].Sequence, rest[0].Phase}, []any{1, 2, 1, "again"})
	})
}

func TestOversizedResultIsCutAndNotRefused(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		w := s.Worker("n")
		d := send(t, s.Admin(), "p")
		outcome := testkit.Answer(strings.Repeat("字", agora.MaxAnswerBytes))
		outcome.ResultEnvelope.Evidence = []agora.Evidence{{ID: "e", Kind: "file", Label: strings.Repeat("l", 600)}}
		w.Finish(w.Claim(), outcome)
		got := logOf(t, s.Admin(), d.ID, 1)[0].Outcome
		e := got.ResultEnvelope
		check.Equal(t, "result", []any{got.Status, e.Truncated, len(e.Answer) <= agora.MaxAnswerBytes, len(e.Evidence[0].Label)}, []any{agora.Completed, true, true, 512})
	})
}

func TestOnlyTheCurrentProcessClaims(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		w := s.Worker("n")
		w.Restart()
		copied := claimOf(w, 1)
		copied.Boot = w.Beat.Boot
		w.Restart()
		d := send(t, s.Admin(), "p")
		for _, copied.Holding = range [][]string{nil, {"other"}} {
			check.Fails(t, check.Err(w.Service.DispatchClaim(t.Context(), copied)), agora.ErrConflict)
		}
		w.Beat.Leaving = true
		w.Heartbeat()
		check.Equal(t, "after it has left", ids(check.Must(w.Service.DispatchClaim(t.Context(), claimOf(w, 1))).Dispatches), nil)
		w.Beat.Leaving = false
		w.Heartbeat()
		check.Equal(t, "when it is back", w.Claim().ID, d.ID)
	})
}

func TestAClaimThatHasRunIsNeverSentAgain(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		w := s.Worker("n")
		send(t, s.Admin(), "reported")
		send(t, s.Admin(), "renewed")
		w.Report(w.Claim(), text("x"))
		renewed := w.Claim()
		s.Advance(time.Second)
		check.Must(w.Service.DispatchRenew(t.Context(), agora.DispatchRenewParams{Fence: renewed.Fence()}))
		check.Equal(t, "a stale claim request", ids(check.Must(w.Service.DispatchClaim(t.Context(), claimOf(w, 5))).Dispatches), nil)
	})
}

func TestBadLastEventsDoNotCostTheResult(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		w := s.Worker("n")
		d := send(t, s.Admin(), "p")
		check.Must(w.Service.DispatchComplete(t.Context(), agora.DispatchCompleteParams{
			Fence: w.Claim().Fence(), Outcome: testkit.Answer("kept"), Report: agora.Report{Events: []agora.Event{{Type: agora.EventStarted}}},
		}))
		check.Equal(t, "log", story(logOf(t, s.Admin(), d.ID, 0)), "<started><finished>")
	})
}
