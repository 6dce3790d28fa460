package hub_test

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/store"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/postgres"
)

// hooked is a hub with one node, "n", and a feature whose hooks write what they hear
// to the audit log, which is kept or undone with the rest of their work.
type hooked struct {
	*hub.Hub
	t     *testing.T
	admin *hub.Caller
	beat  agora.NodeHeartbeatParams
	skew  atomic.Int64
	// step, if set, goes on after a run has heard that a dispatch ended.
	step hub.Hook
	// live is the holder that a prune must spare, and prunes how many steps the feature has left.
	live   string
	prunes int
}

func openHooked(t *testing.T, location string) *hooked {
	h := &hooked{t: t}
	db := check.Must(store.Open(t.Context(), location, &store.Options{Skew: func() time.Duration { return time.Duration(h.skew.Load()) }}))
	t.Cleanup(func() { db.Close() })
	hear := func(what string) hub.Hook {
		return func(tx *hub.Tx, id string, d agora.Dispatch) error {
			h.note(tx, fmt.Sprint(id, " ", what, " ", d.Prompt, " ", d.Status))
			return nil
		}
	}
	keeps := func(_ store.Querier, id string, _ agora.Time) (bool, error) { return id == h.live, nil }
	h.Hub = hub.New(db, hub.Options{Hooks: []hub.Hooks{{
		Kind: hub.KindTask, Created: hear("created"), Ended: hear("ended"), Keeps: keeps,
		Admit: func(_ store.Querier, _ agora.Principal, id string, _ agora.Request, _ hub.Holder) error {
			if id != "task" {
				return agora.Errorf(agora.ErrNotFound, "there is no task %s", id)
			}
			return nil
		},
	}, {
		Kind: hub.KindRun, Spent: hear("spent"), Keeps: keeps,
		Ended: func(tx *hub.Tx, id string, d agora.Dispatch) error {
			if err := hear("ended")(tx, id, d); err != nil || h.step == nil {
				return err
			}
			return h.step(tx, id, d)
		},
		Failed: func(tx *hub.Tx, id string, _ error) error { h.note(tx, id+" failed"); return nil },
		Prune:  func(*hub.Tx, agora.Time) (bool, error) { h.prunes = max(h.prunes-1, 0); return h.prunes > 0, nil },
	}}})
	h.admin = h.As(agora.Admin())
	return h
}

func startHooked(t *testing.T, location string) *hooked {
	h := openHooked(t, location)
	h.beat = testkit.Heartbeat("n")
	check.Must(h.admin.NodeHeartbeat(t.Context(), h.beat))
	return h
}

func eachHooked(t *testing.T, test func(*testing.T, *hooked)) {
	t.Run("SQLite", func(t *testing.T) { test(t, startHooked(t, filepath.Join(t.TempDir(), "store.db"))) })
	t.Run("PostgreSQL", func(t *testing.T) { test(t, startHooked(t, postgres.Database(t))) })
}

func (h *hooked) note(tx *hub.Tx, text string) { h.admin.Audit(tx.Tx, "heard", text, nil) }

// wantHeard checks what hooks have written since the last call.
func (h *hooked) wantHeard(want ...string) {
	h.t.Helper()
	var got []string
	h.write(func(tx *hub.Tx) error {
		got = nil
		tx.Fetch(store.SQL(`SELECT subject FROM audit WHERE action = 'heard' ORDER BY seq`), store.Append(&got))
		tx.Exec(store.SQL(`DELETE FROM audit`))
		return nil
	})
	check.Equal(h.t, "what the hooks heard", got, want)
}

func (h *hooked) write(f func(*hub.Tx) error) { check.OK(h.t, h.Write(store.Cost{}, f)) }

func member(tx *hub.Tx, q agora.Request) (agora.Dispatch, error) {
	return tx.Create(agora.Admin(), hub.Holder{Kind: hub.KindRun, ID: "run"}, q)
}

func (h *hooked) add(q agora.Request) (d agora.Dispatch) {
	h.write(func(tx *hub.Tx) (err error) {
		d, err = member(tx, q)
		return err
	})
	return d
}

func (h *hooked) claim() agora.Dispatch {
	p := agora.DispatchClaimParams{NodeID: "n", InstanceID: h.beat.InstanceID, WaitMS: longWait}
	return *check.Must(h.admin.DispatchClaim(h.t.Context(), p)).Dispatch
}

func (h *hooked) start(q agora.Request) agora.Dispatch { h.add(q); return h.claim() }

func (h *hooked) finish(d agora.Dispatch, session agora.Optional) (agora.Dispatch, error) {
	outcome := testkit.Answer("answer")
	outcome.SessionID = session
	return h.admin.DispatchComplete(h.t.Context(), agora.DispatchCompleteParams{Fence: d.Fence(), Outcome: outcome})
}

func (h *hooked) advance(d time.Duration) {
	h.skew.Add(int64(d))
	check.Must(h.Sweep(h.t.Context()))
}

func (h *hooked) status(id string) agora.Status {
	return check.Must(h.admin.DispatchGet(h.t.Context(), agora.DispatchGetParams{ID: id})).Status
}

func TestHooksHearEveryEndingOnce(t *testing.T) {
	eachHooked(t, func(t *testing.T, h *hooked) {
		ctx := t.Context()
		d := h.start(agora.Request{Prompt: "result", TaskID: "task"})
		usage := agora.Event{Type: agora.EventUsage, Usage: &agora.Usage{TotalTokens: new(int64(5))}}
		for i, e := range []agora.Event{text("a"), usage, usage} {
			check.Must(h.admin.DispatchReport(ctx, agora.DispatchReportParams{Fence: d.Fence(), Report: agora.Report{Offset: int64(i), Events: []agora.Event{e}}}))
		}
		h.step = func(tx *hub.Tx, _ string, told agora.Dispatch) error {
			saved, err := h.Dispatches(tx, false, told.ID)
			if err == nil && (told.Answer() != "answer" || saved[0].Answer() != "answer" || *told.Spent.TotalTokens != 5) {
				t.Errorf("the hook was told of %+v, and read %+v", told, saved)
			}
			return err
		}
		check.Must(h.finish(d, ""))
		check.Must(h.finish(d, ""))
		h.step = nil
		h.wantHeard("task created result pending", "run spent result claimed", "task ended result completed", "run ended result completed")
		check.Equal(t, "the task's dispatches", ids(check.Must(h.TaskDispatches(h.DB().Reader(ctx), "task"))), []string{d.ID})

		cancelled := h.add(agora.Request{Prompt: "cancel"})
		check.Must(h.admin.DispatchCancel(ctx, agora.DispatchCancelParams{ID: cancelled.ID}))
		check.Must(h.admin.DispatchRetry(ctx, agora.IDParams{ID: cancelled.ID}))
		check.Must(h.finish(h.claim(), ""))
		h.wantHeard("run ended cancel cancelled") // and not of its retry

		h.start(agora.Request{Prompt: "restart", MaxAttempts: 1})
		h.beat.Boot++
		check.Must(h.admin.NodeHeartbeat(ctx, h.beat))
		h.start(agora.Request{Prompt: "lease", MaxAttempts: 1})
		h.add(agora.Request{Prompt: "deadline", QueueSeconds: 1})
		h.advance(pastLease)
		h.add(agora.Request{Prompt: "removal"})
		check.Must(h.admin.NodeRemove(ctx, agora.NodeRemoveParams{NodeID: "n"}))
		h.wantHeard("run ended restart failed", "run ended lease failed", "run ended deadline failed", "run ended removal cancelled")
	})
}

func TestATaskMayRefuseADispatch(t *testing.T) {
	eachHooked(t, func(t *testing.T, h *hooked) {
		send := func(taskID agora.Optional) error {
			return check.Err(h.admin.DispatchCreate(t.Context(), agora.DispatchCreateParams{Request: agora.Request{Prompt: "p", TaskID: taskID, IdempotencyKey: "k"}}))
		}
		check.Fails(t, send("other"), agora.ErrNotFound, "no task other")
		check.OK(t, errors.Join(send("task"), send("task")))
		h.wantHeard("task created p pending")
	})
}

func TestWhatAHookDoesWakesCallersAndIsHeardInTurn(t *testing.T) {
	eachHooked(t, func(t *testing.T, h *hooked) {
		first, sibling := h.start(agora.Request{Prompt: "first"}), h.start(agora.Request{Prompt: "sibling"})
		h.step = func(tx *hub.Tx, _ string, d agora.Dispatch) error {
			if d.ID == sibling.ID {
				return check.Err(member(tx, agora.Request{Prompt: "next"}))
			}
			defer h.note(tx, "returned")
			return tx.Cancel(sibling.ID, "enough")
		}
		node, reader := h.DB().Watch("node:n"), h.DB().Watch(sibling.ID)
		defer node.Close()
		defer reader.Close()
		check.Must(h.finish(first, ""))
		<-node.Wake()
		<-reader.Wake()
		h.wantHeard("run ended first completed", "returned", "run ended sibling cancelled")
		check.Equal(t, "the next claim", h.claim().Prompt, "next")
		check.Fails(t, check.Err(h.finish(sibling, "")), agora.ErrLate)
	})
}

func TestAFailingHookCostsOnlyItsHolder(t *testing.T) {
	one := store.SQL(`SELECT 1`)
	eachHooked(t, func(t *testing.T, h *hooked) {
		sibling := h.start(agora.Request{Prompt: "sibling"})
		for name, fail := range map[string]func(*hub.Tx) error{
			"error":  func(*hub.Tx) error { return errors.New("no") },
			"panic":  func(*hub.Tx) error { panic("no") },
			"syntax": func(tx *hub.Tx) error { tx.Exec(store.SQL(`SELEKT`)); return nil },
			"constraint": func(tx *hub.Tx) error {
				tx.Exec(store.SQL(`INSERT INTO probe VALUES (7, 0), (7, 0)`))
				return tx.Sync()
			},
			"argument":      func(tx *hub.Tx) error { tx.Exec(store.SQL(`DELETE FROM probe WHERE id = ?`), struct{}{}); return nil },
			"error in scan": func(tx *hub.Tx) error { return tx.Query(one, func(store.Row) error { return io.ErrUnexpectedEOF }) },
			"panic in scan": func(tx *hub.Tx) error { return tx.Query(one, func(store.Row) error { panic("no") }) },
		} {
			h.step = func(tx *hub.Tx, _ string, _ agora.Dispatch) error {
				check.Must(member(tx, agora.Request{Prompt: "undone", TaskID: "task"}))
				check.Must(0, tx.Cancel(sibling.ID, "undone"))
				return fail(tx)
			}
			d := h.start(agora.Request{Prompt: "p", TaskID: "task"})
			if _, err := h.finish(d, ""); err != nil {
				t.Fatalf("%s: the result was refused: %v", name, err)
			}
			check.Equal(t, name, []agora.Status{h.status(d.ID), h.status(sibling.ID)}, []agora.Status{agora.Completed, agora.Claimed})
			h.wantHeard("task created p pending", "task ended p completed", "run failed")
		}
		check.Equal(t, "pending work", len(check.Must(h.admin.DispatchList(t.Context(), agora.DispatchListParams{Status: agora.Pending})).Dispatches), 0)
	})
}

// While one server steps a run, the other takes a sibling's result. It must wait
// without having locked the sibling, or the step's cancel would deadlock.
func TestASiblingEndsOnAnotherServerDuringAStep(t *testing.T) {
	location := postgres.Database(t)
	a, b := startHooked(t, location), openHooked(t, location)
	first, sibling := a.start(agora.Request{Prompt: "first"}), a.start(agora.Request{Prompt: "sibling"})
	var late func() (agora.Dispatch, error)
	a.step = func(tx *hub.Tx, _ string, d agora.Dispatch) error {
		if d.ID != first.ID {
			return nil
		}
		late = async(func() (agora.Dispatch, error) { return b.finish(sibling, "") })
		const blocking = `SELECT EXISTS (SELECT FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid)))`
		for waits := false; !waits; {
			check.Must(0, tx.Query(store.SQL(blocking), store.Into(&waits)))
		}
		tx.Exec(store.SQL(`SELECT FROM dispatches WHERE id = ? FOR UPDATE NOWAIT`), sibling.ID)
		return tx.Cancel(sibling.ID, "enough")
	}
	check.Must(a.finish(first, ""))
	check.Fails(t, check.Err(late()), agora.ErrLate)
	a.wantHeard("run ended first completed", "run ended sibling cancelled")
}

func TestPruneSparesWhatIsHeldAndForgetsUnusedSessions(t *testing.T) {
	eachHooked(t, func(t *testing.T, h *hooked) {
		ctx := t.Context()
		plain := func(q agora.Request, resume agora.Optional) agora.Dispatch {
			q.Prompt = "p"
			return check.Must(h.admin.DispatchCreate(ctx, agora.DispatchCreateParams{Request: q, SessionID: resume}))
		}
		prune := func(dryRun bool, dispatches int64, sessions ...string) {
			t.Helper()
			h.advance(time.Minute)
			check.Equal(t, "dispatches pruned", check.Must(h.admin.Prune(ctx, agora.PruneParams{OlderThanSeconds: 1, DryRun: dryRun})).Dispatches, dispatches)
			var left []string
			check.OK(t, h.DB().Reader(ctx).Query(store.SQL(`SELECT session_id FROM sessions ORDER BY session_id`), store.Append(&left)))
			check.Equal(t, "sessions left", left, sessions)
		}
		check.Must(h.finish(h.start(agora.Request{Prompt: "p"}), "held"))
		for session, q := range map[agora.Optional]agora.Request{"held": {}, "context": {ContextID: "c"}, "awaited": {}, "unused": {}} {
			plain(q, "")
			check.Must(h.finish(h.claim(), session))
		}
		check.Must(h.admin.DispatchCancel(ctx, agora.DispatchCancelParams{ID: plain(agora.Request{}, "held").ID}))
		waiting := plain(agora.Request{}, "awaited")

		h.live, h.prunes = "run", 3
		prune(true, 5, "awaited", "context", "held", "unused")
		check.Equal(t, "the feature's steps left after a dry run", h.prunes, 3)
		prune(false, 5, "awaited", "context", "held")
		check.Equal(t, "the feature's steps left", h.prunes, 0)

		h.live = ""
		check.Must(h.admin.DispatchCancel(ctx, agora.DispatchCancelParams{ID: waiting.ID}))
		check.Must(h.admin.ContextReset(ctx, agora.ContextResetParams{ContextID: "c"}))
		prune(false, 2)
	})
}
