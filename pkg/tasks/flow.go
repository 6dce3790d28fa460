package tasks

import (
	"cmp"
	"slices"
	"time"

	"github.com/agora/agora/pkg/agora"
)

// system is the actor of what nobody asked for.
const system = "system"

// tally says whether subtasks of one visit keep its gate shut.
type tally struct {
	unfinished bool
	// failed leaves out failures that were accepted, or made good by a retry.
	failed bool
}

// flow is one change to a task. Its methods are the decisions: they do no I/O, and
// change nothing when they refuse.
type flow struct {
	agora.Task
	subtasks tally
	now      agora.Time
	actor    string
	page     string // where people decide
	// entries is what happened. It is empty if nothing did.
	entries []agora.FlowEntry
}

func (f *flow) log(event string, to agora.TaskState, detail string) {
	f.entries = append(f.entries, agora.FlowEntry{
		TaskID: f.ID, Kind: agora.FlowChange, Event: event, StageID: f.CurrentStage, Visit: f.Visit,
		FromState: cmp.Or(f.State, to), ToState: to, Detail: detail, Actor: f.actor, CreatedAt: f.now,
	})
	f.State, f.UpdatedAt = to, f.now
	f.Version++
}

// setState is log for a change of state, whose reason the task shows while it stands still.
func (f *flow) setState(event string, to agora.TaskState, why string) {
	f.log(event, to, why)
	if f.ErrorDetail = agora.Optional(why); to == agora.TaskActive || to == agora.TaskDone {
		f.ErrorDetail = ""
	}
	if to.Terminal() {
		f.DueAt, f.PausedAt = 0, 0
	}
}

func (f *flow) start() {
	f.CreatedAt = f.now
	f.log("created", agora.TaskActive, "")
	f.enter(0)
}

func (f *flow) indexOf(stageID string) int {
	return slices.IndexFunc(f.Workflow.Stages, func(s agora.Stage) bool { return s.ID == stageID })
}

// enter begins a visit to a stage. After the last stage comes the end.
func (f *flow) enter(index int) {
	if index == len(f.Workflow.Stages) {
		f.setState("done", agora.TaskDone, "")
		return
	}
	stage := f.Workflow.Stages[index]
	f.Visit++
	f.CurrentStage, f.StageEnteredAt, f.Votes, f.DueAt, f.subtasks = stage.ID, f.now, nil, 0, tally{}
	if stage.Gate.Type == agora.GateAutoTimeout {
		f.DueAt = f.now.AddSeconds(stage.Gate.TimeoutSec)
	}
	f.log("stage_entered", agora.TaskActive, "")
}

// checkActive refuses a task that stands still, or has left the visit that the caller saw.
func (f *flow) checkActive(visit int) error {
	switch {
	case f.State != agora.TaskActive:
		return errState(f.Task)
	case visit != 0 && visit != f.Visit:
		return agora.Errorf(agora.ErrConflict, "%s is on visit %d, in stage %s, and this was meant for visit %d; look at the task again",
			f.ID, f.Visit, f.CurrentStage, visit)
	}
	return nil
}

// errState says what a task that is not active needs.
func errState(t agora.Task) error {
	switch t.State {
	case agora.TaskPaused:
		return agora.Errorf(agora.ErrConflict, "%[1]s is paused; `agora resume %[1]s` lets it go on", t.ID)
	case agora.TaskBlocked:
		return agora.Errorf(agora.ErrConflict, "%[1]s is blocked: %[2]s; send the same prompt for the task again, or accept the failure with `agora unblock %[1]s`",
			t.ID, t.ErrorDetail)
	default:
		return agora.Errorf(agora.ErrConflict, "%s is %s, which is final; create a new task", t.ID, t.State)
	}
}

// advance leaves the stage for the next one, or for nextStageID.
func (f *flow) advance(visit int, nextStageID string) error {
	if err := cmp.Or(f.checkActive(visit), f.checkGateOpen()); err != nil {
		return err
	}
	next := f.indexOf(f.CurrentStage) + 1
	if nextStageID == "" {
		f.enter(next)
		return nil
	}
	target := f.indexOf(nextStageID)
	if target < 0 {
		return agora.Invalidf("next_stage_id", "is not a stage of %s; the task's status lists them", f.ID)
	}
	for _, skipped := range f.Workflow.Stages[next:max(next, target)] {
		if skipped.Gate.Type.Human() {
			return &agora.Error{Code: agora.ErrForbidden, Field: "next_stage_id",
				Message: "next_stage_id would skip stage " + skipped.ID + ", which a person has to approve; advance to that stage first"}
		}
	}
	f.enter(target)
	return nil
}

func (f *flow) checkGateOpen() error {
	switch gate := f.Stage().Gate.Type; {
	case gate.Human():
		return agora.Errorf(agora.ErrForbidden, "stage %s of %s is left only by the decision of a signed-in person, at %s", f.CurrentStage, f.ID, f.page)
	case gate == agora.GateSubtasksDone && f.subtasks.unfinished:
		return agora.Errorf(agora.ErrConflict, "dispatches of stage %s have yet to end; wait for them or cancel them (the task's status lists them)", f.CurrentStage)
	case gate == agora.GateAutoTimeout && f.now < f.DueAt:
		return agora.Errorf(agora.ErrConflict, "stage %s ends by itself in %s; wait for that", f.CurrentStage, max(f.DueAt.Sub(f.now).Round(time.Second), time.Second))
	}
	return nil
}

// expire leaves a stage whose time is up.
func (f *flow) expire() {
	if f.State == agora.TaskActive && f.DueAt != 0 && f.DueAt <= f.now {
		f.enter(f.indexOf(f.CurrentStage) + 1)
	}
}

func (f *flow) pause(why string) error {
	switch {
	case f.State.Terminal():
		return errState(f.Task)
	case f.State != agora.TaskPaused:
		f.PausedAt = f.now
		f.setState("paused", agora.TaskPaused, why)
	}
	return nil
}

func (f *flow) resume(why string) error {
	switch f.State {
	case agora.TaskActive:
	case agora.TaskPaused:
		if f.DueAt != 0 {
			f.DueAt = f.DueAt.Add(f.now.Sub(f.PausedAt))
		}
		f.PausedAt = 0
		f.setState("resumed", agora.TaskActive, why)
		f.settle("a subtask failed during the pause")
	default:
		return errState(f.Task)
	}
	return nil
}

// unblock accepts the failures so far.
func (f *flow) unblock(why string) error {
	switch f.State {
	case agora.TaskActive:
	case agora.TaskBlocked:
		f.subtasks.failed = false
		f.setState("unblocked", agora.TaskActive, why)
	default:
		return errState(f.Task)
	}
	return nil
}

// settle keeps a task blocked for just as long as its gate waits for a subtask that failed.
func (f *flow) settle(why string) {
	switch stuck := f.Stage().Gate.Type == agora.GateSubtasksDone && f.subtasks.failed; {
	case stuck && f.State == agora.TaskActive:
		f.setState("blocked", agora.TaskBlocked, why)
	case !stuck && f.State == agora.TaskBlocked:
		f.setState("unblocked", agora.TaskActive, why)
	}
}

func (f *flow) cancel(why string) error {
	switch f.State {
	case agora.TaskCancelled:
	case agora.TaskDone:
		return errState(f.Task)
	default:
		f.setState("cancelled", agora.TaskCancelled, why)
	}
	return nil
}
