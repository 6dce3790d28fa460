package hub_test

import (
	"iter"
	"strings"
	"testing"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

func allIDs(t *testing.T, s agora.Service) []string {
	return ids(check.Must(s.DispatchList(t.Context(), agora.DispatchListParams{})).Dispatches)
}

func TestPruneSparesWhatIsUnfinishedOrRecent(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		w, admin := s.Worker("n"), s.Admin()
		undelivered, _ := send(t, admin, "undelivered"), send(t, admin, "slow")
		finishWithDelivery(t, w, w.Claim(), agora.Completed)
		slow := w.Claim()
		var old agora.Dispatch
		for range 230 { // more than one step
			old = send(t, admin, "old")
			w.Complete(w.Claim(), "done")
		}
		_, waiting := send(t, admin, "running"), send(t, admin, "waiting")
		running := w.Claim()
		s.Advance(48 * time.Hour)
		w.Complete(slow, "created long ago, ended just now")
		check.Must(w.Service.DispatchRenew(t.Context(), agora.DispatchRenewParams{Fence: running.Fence()}))

		p := agora.PruneParams{OlderThanSeconds: 24 * 3600, DryRun: true}
		check.Equal(t, "dry run", check.Must(admin.Prune(t.Context(), p)), agora.Pruned{Dispatches: 230, Events: 460})
		get(t, admin, old.ID)
		p.DryRun = false
		check.Equal(t, "pruned", check.Must(admin.Prune(t.Context(), p)), agora.Pruned{Dispatches: 230, Events: 460})
		check.Equal(t, "left", allIDs(t, admin), []string{waiting.ID, running.ID, slow.ID, undelivered.ID})
		check.Equal(t, "a log that is left", story(logOf(t, admin, slow.ID, 0)), "<started><requeued><finished>")

		next, stop := iter.Pull2(admin.DispatchFollow(t.Context(), agora.DispatchFollowParams{ID: old.ID, After: 1}))
		defer stop()
		_, err, _ := next()
		check.Fails(t, err, agora.ErrGone)
	})
}

func TestADispatchFromTheFutureDoesNotStopPruning(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		w := s.Worker("n")
		for _, jump := range []time.Duration{1000 * time.Hour, -1000 * time.Hour} {
			s.Advance(jump)
			send(t, s.Admin(), "p")
			w.Complete(w.Claim(), "done")
		}
		s.Advance(time.Hour)
		check.Equal(t, "pruned", check.Must(s.Admin().Prune(t.Context(), agora.PruneParams{OlderThanSeconds: 60})).Dispatches, 1)
	})
}

func TestRetention(t *testing.T) {
	for keep, left := range map[time.Duration]int{0: 1, time.Hour: 0} {
		t.Run(keep.String(), func(t *testing.T) {
			testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
				w := s.Worker("n")
				request := agora.Request{Prompt: "p", IdempotencyKey: "k"}
				check.Must(create(t, s.Admin(), request))
				d := w.Claim()
				w.Report(d, text("old"), agora.Event{Type: agora.EventProgress, Progress: &agora.ProgressNote{Phase: "old"}})
				w.Complete(d, "done")
				s.Advance(10_000 * time.Hour)
				check.Equal(t, "error", s.Server.ApplyRetention(t.Context()), nil)
				check.Equal(t, "left", len(allIDs(t, s.Admin())), left)
				if left > 0 {
					return
				}
				// On SQLite the new dispatch takes the old one's place, and must inherit nothing.
				fresh := check.Must(create(t, s.Admin(), request))
				w.Complete(w.Claim(), "new")
				check.Equal(t, "log", story(logOf(t, s.Admin(), fresh.ID, 0)), "<started><finished>")
				check.Equal(t, "progress", len(check.Must(s.Admin().ProgressList(t.Context(), agora.ProgressListParams{ID: fresh.ID})).Events), 0)
			}, func(settings *config.Server) { settings.Retention = keep })
		})
	}
}

func TestRetryingADispatchMakesANewOne(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		w, sender := s.Worker("n"), s.Client("sender")
		d := check.Must(create(t, sender, agora.Request{Prompt: "p", IdempotencyKey: "k", ContextID: "c"}))
		p := agora.IDParams{ID: d.ID}
		check.Fails(t, check.Err(sender.DispatchRetry(t.Context(), p)), agora.ErrConflict, "pending")
		w.Finish(w.Claim(), agora.Outcome{Status: agora.Failed, SessionID: "broken"})
		check.Fails(t, check.Err(s.Client("stranger").DispatchRetry(t.Context(), p)), agora.ErrNotFound)

		again := check.Must(s.Admin().DispatchRetry(t.Context(), p))
		check.Equal(t, "the retry", []any{again.Owner, again.Prompt, again.ContextID, again.SessionID, again.Status}, []any{d.Owner, d.Prompt, d.ContextID, d.SessionID, agora.Pending})
		check.Equal(t, "a repeat", check.Must(sender.DispatchRetry(t.Context(), p)).ID, again.ID)
		check.Equal(t, "sender's", allIDs(t, sender), []string{again.ID, d.ID})
		check.Equal(t, "the first", get(t, sender, d.ID).Status, agora.Failed)
	})
}

func TestRetryingADeadLetter(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		w := s.Worker("n")
		send(t, s.Admin(), "p")
		finishWithDelivery(t, w, w.Claim(), agora.Completed)
		d := claimDelivery(t, w)
		check.Fails(t, check.Err(s.Admin().DeliveryRetry(t.Context(), agora.IDParams{ID: d.ID})), agora.ErrConflict, "claimed")
		failure := agora.DeliveryCompleteParams{Fence: d.Fence(), Status: agora.DeliveryFailed, Error: "no bot"}
		check.Must(w.Service.DeliveryComplete(t.Context(), failure))
		check.Must(s.Admin().DeliveryRetry(t.Context(), agora.IDParams{ID: d.ID}))
		check.Fails(t, check.Err(w.Service.DeliveryComplete(t.Context(), failure)), agora.ErrFenced)
		again := claimDelivery(t, w)
		check.Equal(t, "claimed again", []any{again.ID, again.Attempt}, []any{d.ID, 1})
	})
}

func TestAuditLog(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		admin, ctx := s.Admin(), t.Context()
		issued := check.Must(admin.CredentialIssue(ctx, agora.CredentialIssueParams{Client: "c"}))
		which := agora.CredentialParams{ID: issued.Credential.ID}
		successor := check.Must(admin.CredentialRotate(ctx, agora.CredentialRotateParams{CredentialParams: which}))
		check.Fails(t, check.Err(admin.CredentialRotate(ctx, agora.CredentialRotateParams{CredentialParams: which})), agora.ErrConflict)
		check.Must(admin.NodeHeartbeat(ctx, testkit.Heartbeat("n")))
		for range 2 {
			check.Must(admin.CredentialRevoke(ctx, which))
			check.Must(admin.NodeRemove(ctx, agora.NodeRemoveParams{NodeID: "n"}))
		}
		check.Must(admin.Prune(ctx, agora.PruneParams{OlderThanSeconds: 1, DryRun: true}))
		check.Must(admin.Prune(ctx, agora.PruneParams{OlderThanSeconds: 1, Cursor: "0"}))

		log := check.Must(admin.AuditList(ctx, agora.Page{}))
		var deeds []string
		for _, e := range log.Entries {
			deeds = append(deeds, e.Actor+" "+e.Action+" "+e.Subject)
		}
		check.Equal(t, "deeds", deeds, []string{
			"admin history.prune ", "admin node.remove n",
			"admin credential.revoke " + which.ID, "admin credential.rotate " + which.ID, "admin credential.issue " + which.ID,
		})
		whole := string(agora.ObjectOf(log))
		check.Equal(t, "it names the holder and no token", []bool{
			strings.Contains(whole, "client:c"), strings.Contains(whole, issued.Token), strings.Contains(whole, successor.Token),
		}, []bool{true, false, false})
	})
}

func TestStats(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		s.Worker("stale", "other")
		s.Advance(time.Hour)
		w := s.Worker("n")
		var sent []agora.Dispatch
		for range 4 {
			sent = append(sent, check.Must(create(t, s.Admin(), agora.Request{RuntimeTargetRef: "default", Prompt: "p"})))
			s.Advance(time.Second)
		}
		finishWithDelivery(t, w, w.Claim(), agora.Completed)
		w.Claim()
		got := check.Must(s.Admin().Stats(t.Context(), agora.None{}))
		check.Equal(t, "stats", got, agora.Stats{
			Database: got.Database, Now: got.Now, NodesOnline: 1, NodesStale: 1, DispatchesPending: 2, DispatchesClaimed: 1,
			OldestPendingAt: sent[2].CreatedAt, DeliveriesPending: 1, OldestDeliveryAt: get(t, s.Admin(), sent[0].ID).CompletedAt,
		})
	})
}

func TestOneCallersBacklogIsBounded(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		w, flood := s.Worker("n"), s.Client("flood")
		keyed := agora.Request{Prompt: "p", IdempotencyKey: "k"}
		first := check.Must(create(t, flood, keyed))
		var tries []func() (agora.Dispatch, error)
		for range 20 {
			tries = append(tries, async(func() (agora.Dispatch, error) { return create(t, flood, agora.Request{Prompt: "p"}) }))
		}
		for _, try := range tries {
			if _, err := try(); err != nil {
				check.Fails(t, err, agora.ErrOverloaded, "--max-pending")
			}
		}
		check.Equal(t, "admitted", len(allIDs(t, flood)), 5)
		check.Equal(t, "a retry of admitted work", check.Must(create(t, flood, keyed)).ID, first.ID)
		send(t, s.Client("other"), "not affected")
		w.Claim()
		s.Advance(time.Second)
		send(t, flood, "there is room again")
	}, func(settings *config.Server) { settings.MaxPending = 5 })
}
