package tasks_test

import (
	"errors"
	"log/slog"
	"path/filepath"
	"testing"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/service"
	"github.com/agora/agora/pkg/store"
	"github.com/agora/agora/pkg/tasks"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

func (o ownTask) send(who agora.Service, prompt, participant string) (agora.Dispatch, error) {
	return who.DispatchCreate(o.t.Context(), agora.DispatchCreateParams{Request: agora.Request{
		RuntimeTargetRef: "dsh:n:a", Prompt: prompt, TaskID: agora.Optional(o.ID), ParticipantBindingID: agora.Optional(participant),
	}})
}

func (o ownTask) work(prompt string) agora.Dispatch { return check.Must(o.send(o.owner, prompt, "")) }

func (o ownTask) bind(who agora.Service, session string, actor agora.Optional) error {
	return check.Err(who.SessionBind(o.t.Context(), agora.SessionBindParams{
		TaskID: o.ID, ParticipantID: o.Team.Members[0].ParticipantID,
		BoundSession: agora.BoundSession{RuntimeProvider: "dsh", RuntimeSessionRef: session, RuntimeActorRef: actor},
	}))
}

func TestSubtasks(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		ctx, owner, stranger := t.Context(), s.Client("owner"), s.Client("stranger")
		w, neighbour := s.Worker("n", "a", "b"), s.Worker("neighbour")
		statusOf := func(d agora.Dispatch) agora.Status {
			return check.Must(owner.DispatchGet(ctx, agora.DispatchGetParams{ID: d.ID})).Status
		}

		t.Run("AGateWaitsForTheWorkOfItsOwnVisit", func(t *testing.T) {
			task := newOwnTask(t, owner, agora.TaskCreateParams{}, agora.Stage{ID: "a"}, agora.Stage{ID: "b", Gate: agora.Gate{Type: agora.GateSubtasksDone}})
			task.work("early")
			early := w.Claim()
			check.OK(t, task.advance(""))
			task.work("late")
			check.Fails(t, task.advance(""), agora.ErrConflict, "yet to end")
			w.Fail(early, "broken")
			w.Complete(w.Claim(), "ok")
			task.is("active b 2")
			check.OK(t, task.advance(""))
			status := task.status()
			sameText(t, []any{status.Subtasks[0].StageID, status.Subtasks[0].Status, status.Subtasks[1].StageID, status.Subtasks[1].Status, len(status.ProgressLog)}, "[a failed b done 2]")
			check.Fails(t, check.Err(task.send(owner, "more", "")), agora.ErrConflict, "done")
		})

		t.Run("AFailureBlocksUntilItIsMadeGoodOrAccepted", func(t *testing.T) {
			task := newOwnTask(t, owner, agora.TaskCreateParams{})
			failed := task.work("first")
			w.Fail(w.Claim(), "broken")
			check.Fails(t, task.advance(""), agora.ErrConflict, failed.ID, "agora unblock")
			task.work("something else")
			w.Complete(w.Claim(), "ok")
			task.is("blocked execute 1")
			check.Must(owner.DispatchRetry(ctx, agora.IDParams{ID: failed.ID}))
			w.Complete(w.Claim(), "ok")
			task.is("active execute 1")

			task.work("second")
			check.Must(owner.TaskPause(ctx, task.because("lunch")))
			check.Fails(t, check.Err(task.send(owner, "third", "")), agora.ErrConflict, "agora resume")
			w.Fail(w.Claim(), "broken")
			check.Fails(t, check.Err(owner.TaskUnblock(ctx, task.because(""))), agora.ErrConflict, "paused")
			check.Must(owner.TaskResume(ctx, task.because("")))
			task.is("blocked execute 1")
			check.Must(owner.TaskUnblock(ctx, task.because("not needed")))
			check.OK(t, task.advance(""))
			task.is("done execute 1")
		})

		t.Run("CancelEndsItsWork", func(t *testing.T) {
			task := newOwnTask(t, owner, agora.TaskCreateParams{})
			task.work("running")
			running, queued := w.Claim(), task.work("queued")
			cancelled := check.Must(owner.TaskCancel(ctx, task.because("wrong branch")))
			sameText(t, []any{statusOf(running), statusOf(queued), task.status().Subtasks[0].Status, cancelled.ErrorDetail}, "[cancelled cancelled cancelled wrong branch]")
			if again := check.Must(owner.TaskCancel(ctx, task.because("again"))); again.Version != cancelled.Version {
				t.Errorf("a second cancel changed the task: %+v", again)
			}
		})

		t.Run("ARunOutlastsAPauseButNotACancel", func(t *testing.T) {
			task := newOwnTask(t, owner, agora.TaskCreateParams{})
			review := agora.RunCreateParams{RunRequest: agora.RunRequest{
				Prompt: "p", Mode: agora.ModeReview, TaskID: agora.Optional(task.ID),
				Candidates: []agora.Candidate{{RuntimeTargetRef: "dsh:n:a"}, {RuntimeTargetRef: "dsh:n:b"}},
			}}
			check.Must(owner.RunCreate(ctx, review))
			w.Fail(w.Claim(), "broken")
			task.is("active execute 1")

			run := agora.RunGetParams{ID: check.Must(owner.RunCreate(ctx, review)).ID}
			check.Must(owner.TaskPause(ctx, task.because("")))
			check.Fails(t, check.Err(owner.RunCreate(ctx, review)), agora.ErrConflict, "paused")
			w.Complete(w.Claim(), "ok")
			sameText(t, check.Must(owner.RunGet(ctx, run)).Status, "verifying")
			check.Must(owner.TaskCancel(ctx, task.because("wrong branch")))
			ended := check.Must(owner.RunGet(ctx, run))
			sameText(t, []any{ended.Status, ended.Members[1].Status, ended.StopReason}, "[cancelled cancelled "+task.ID+" was cancelled: wrong branch]")
		})

		t.Run("OthersCannotSeeOrChangeIt", func(t *testing.T) {
			task := newOwnTask(t, owner, agora.TaskCreateParams{})
			id := agora.IDParams{ID: task.ID}
			for _, err := range []error{
				check.Err(task.send(stranger, "p", "")), check.Err(task.send(owner, "p", "participant-other")), task.bind(stranger, "s", ""),
				check.Err(stranger.TaskGet(ctx, id)), check.Err(stranger.TaskStatus(ctx, id)), check.Err(stranger.ParticipantList(ctx, id)),
				check.Err(stranger.SessionBindingList(ctx, id)), check.Err(stranger.TaskLog(ctx, agora.TaskLogParams{ID: task.ID})),
				check.Err(stranger.TaskCancel(ctx, task.because(""))),
			} {
				check.Fails(t, err, agora.ErrNotFound)
			}
			sameText(t, check.Must(stranger.TaskList(ctx, agora.TaskListParams{IDPrefix: task.ID})), "[]")
			member := s.Human(agora.RoleMember)
			run := agora.RunRequest{Prompt: "p", Mode: agora.ModeSingle, TaskID: agora.Optional(task.ID), Candidates: []agora.Candidate{{RuntimeTargetRef: "dsh:n:a"}}}
			for _, err := range []error{
				check.Err(member.TaskPause(ctx, task.because(""))), check.Err(task.send(member, "p", "")),
				check.Err(member.RunCreate(ctx, agora.RunCreateParams{RunRequest: run})),
			} {
				check.Fails(t, err, agora.ErrForbidden, "belongs to")
			}
			check.Must(task.send(s.Admin(), "p", ""))
			w.Complete(w.Claim(), "ok")
			sameText(t, len(task.status().Subtasks), "1")
		})

		t.Run("SessionsAreBoundByTheResultOrByWhoHasThem", func(t *testing.T) {
			task := newOwnTask(t, owner, agora.TaskCreateParams{Type: "coding"})
			bound := func() []any {
				status := task.status()
				b := status.SessionBindings[0]
				return []any{len(status.SessionBindings), b.RuntimeSessionRef, b.RuntimeActorRef, status.Participants[0].JoinStatus, len(status.Participants)}
			}
			check.Must(task.send(owner, "p", task.Team.Members[0].ParticipantID))
			check.Fails(t, task.bind(w.Service, "first", ""), agora.ErrForbidden, "that it ran")
			d, outcome := w.Claim(), testkit.Answer("ok")
			check.OK(t, task.bind(w.Service, "early", "dsh:neighbour:default"))
			sameText(t, bound(), "[1 early dsh:n:a joined 3]")
			outcome.SessionID = "own"
			w.Finish(d, outcome)
			sameText(t, bound(), "[1 own dsh:n:a joined 3]")

			check.OK(t, task.bind(w.Service, "own", ""))
			check.Fails(t, task.bind(w.Service, "another", ""), agora.ErrForbidden)
			check.Fails(t, task.bind(neighbour.Service, "own", ""), agora.ErrForbidden)

			check.Must(stranger.DispatchCreate(ctx, agora.DispatchCreateParams{Request: agora.Request{RuntimeTargetRef: "dsh:n:a", Prompt: "p"}}))
			outcome.SessionID = "theirs"
			w.Finish(w.Claim(), outcome)
			check.Fails(t, task.bind(owner, "theirs", ""), agora.ErrForbidden, "your own")
			check.Fails(t, task.bind(owner, "own", "dsh:neighbour:default"), agora.ErrForbidden)
			check.OK(t, task.bind(owner, "own", ""))
			check.OK(t, task.bind(s.Admin(), "by-hand", "dsh:n:b"))
			sameText(t, bound(), "[1 by-hand dsh:n:b joined 3]")
		})

		t.Run("PruneKeepsLiveTasksAndTheirWork", func(t *testing.T) {
			live, ended := newOwnTask(t, owner, agora.TaskCreateParams{}), newOwnTask(t, owner, agora.TaskCreateParams{})
			kept, gone := live.work("p"), ended.work("p")
			w.Complete(w.Claim(), "ok")
			check.Must(owner.TaskCancel(ctx, ended.because("")))
			s.Advance(time.Hour)
			check.Must(s.Admin().Prune(ctx, agora.PruneParams{OlderThanSeconds: 60}))
			sameText(t, statusOf(kept), "completed")
			live.is("active execute 1")
			check.Fails(t, check.Err(owner.DispatchGet(ctx, agora.DispatchGetParams{ID: gone.ID})), agora.ErrNotFound)
			check.Fails(t, check.Err(owner.TaskGet(ctx, agora.IDParams{ID: ended.ID})), agora.ErrNotFound)
		})
	})
}

func TestAFailedHookPausesTheTaskAndKeepsTheEnd(t *testing.T) {
	db := check.Must(store.Open(t.Context(), filepath.Join(t.TempDir(), "store.db"), nil))
	defer db.Close()
	hooks := tasks.Hooks()
	hooks.Ended = func(*hub.Tx, string, agora.Dispatch) error { return errors.New("broken") }
	admin := service.For(hub.New(db, hub.Options{Hooks: []hub.Hooks{hooks}, Logger: slog.New(slog.DiscardHandler)}).As(agora.Admin()))
	check.Must(admin.NodeHeartbeat(t.Context(), testkit.Heartbeat("n", "a")))

	task := newOwnTask(t, admin, agora.TaskCreateParams{})
	check.Must(admin.DispatchCancel(t.Context(), agora.DispatchCancelParams{ID: task.work("p").ID}))
	task.is("paused execute 1")
	check.Must(admin.TaskResume(t.Context(), task.because("")))
	check.OK(t, task.advance(""))
}
