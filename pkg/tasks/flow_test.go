package tasks

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/agora/agora/pkg/agora"
)

func TestEveryTemplateIsAValidWorkflow(t *testing.T) {
	for name := range templates {
		task, err := draft(agora.TaskCreateParams{Type: name}, "admin")
		if err == nil {
			err = agora.TaskCreateParams{Title: "t", TeamOverride: &task.Team, WorkflowOverride: &task.Workflow}.Validate()
		}
		if err != nil || task.ControllerRef != templates[name].roles[0] {
			t.Errorf("%s: controller %q, error %v", name, task.ControllerRef, err)
		}
	}
}

func randomWorkflow(rng *rand.Rand) *agora.Workflow {
	gates := []agora.Gate{
		command, subtasksDone, archonReview, byReviewer, {Type: agora.GateQuorum, Required: 2}, {Type: agora.GateAutoTimeout, TimeoutSec: 5},
	}
	w := &agora.Workflow{}
	for i := range 1 + rng.IntN(6) {
		stage := agora.Stage{ID: fmt.Sprint(i), Gate: gates[rng.IntN(len(gates))]}
		if rng.IntN(2) == 0 {
			stage.RejectTarget = fmt.Sprint(rng.IntN(i + 1))
		}
		w.Stages = append(w.Stages, stage)
	}
	return w
}

// gateWatch follows a flow from outside, and knows what each gate has been given.
type gateWatch struct {
	approvers map[string]agora.Principal // during this visit
	activeFor agora.Time                 // during this visit
}

// passed returns why the way from before to after is not allowed, or "".
func (w gateWatch) passed(before, after *flow) string {
	from, to := before.indexOf(before.CurrentStage), after.indexOf(after.CurrentStage)
	if after.State == agora.TaskDone {
		to = len(after.Workflow.Stages)
	}
	if to <= from {
		return ""
	}
	for _, skipped := range before.Workflow.Stages[from+1 : to] {
		if skipped.Gate.Type.Human() {
			return "it skipped the human gate of " + skipped.ID
		}
	}
	gate := before.Stage().Gate
	open := map[agora.GateType]bool{
		agora.GateCommand:      true,
		agora.GateSubtasksDone: before.subtasks == tally{},
		agora.GateAutoTimeout:  w.activeFor >= agora.Time(gate.TimeoutSec*1000),
		agora.GateApproval:     len(w.approvers) >= 1,
		agora.GateArchonReview: w.approvers["user:admin"].IsHuman(),
		agora.GateQuorum:       len(w.approvers) >= gate.Required,
	}
	if !open[gate.Type] || before.State != agora.TaskActive {
		return "its gate was shut"
	}
	return ""
}

func TestNoSequenceOfCallsPassesAShutGate(t *testing.T) {
	callers := []agora.Principal{
		agora.Admin(), {Name: "client:c", Scopes: []agora.Scope{agora.ScopeClient}},
		agora.User{Username: "admin", Role: agora.RoleAdmin}.Principal(), agora.User{Username: "member", Role: agora.RoleMember}.Principal(),
	}
	passes := map[agora.GateType]int{}
	for seed := range uint64(1000) {
		rng := rand.New(rand.NewPCG(seed, 0))
		task, _ := draft(agora.TaskCreateParams{WorkflowOverride: randomWorkflow(rng)}, "admin")
		f := &flow{Task: task, now: 1}
		f.start()
		watch := gateWatch{approvers: map[string]agora.Principal{}}
		for range 60 {
			elapsed := agora.Time(rng.IntN(2000))
			if f.now, f.entries = f.now+elapsed, nil; f.State == agora.TaskActive {
				watch.activeFor += elapsed
			}
			before, visit := *f, max(0, f.Visit-rng.IntN(8)/7)*rng.IntN(2)
			d := decision{who: callers[rng.IntN(len(callers))], verdict: []agora.Vote{agora.VoteApprove, agora.VoteApprove, agora.VoteReject}[rng.IntN(3)], visit: visit}
			var err error
			switch n := rng.IntN(100); {
			case n < 25:
				err = f.advance(visit, []string{"", fmt.Sprint(rng.IntN(7))}[rng.IntN(2)])
			case n < 60:
				if err = f.decide(d); err == nil && d.who.IsHuman() && d.verdict == agora.VoteApprove && (visit == 0 || visit == before.Visit) {
					watch.approvers[d.who.Name] = d.who
				} else if err == nil {
					delete(watch.approvers, d.who.Name)
				}
			case n < 68:
				f.expire()
			case n < 78:
				f.subtasks = tally{unfinished: rng.IntN(2) == 0, failed: rng.IntN(3) == 0}
				f.settle("a subtask")
			case n < 83:
				err = f.pause("")
			case n < 93:
				err = f.resume("")
			case n < 99:
				err = f.unblock("")
			default:
				err = f.cancel("")
			}

			stuck := f.Stage().Gate.Type == agora.GateSubtasksDone && f.subtasks.failed
			problem := ""
			switch changed := !reflect.DeepEqual(before.Task, f.Task); {
			case changed && (err != nil || before.State.Terminal()):
				problem = "a refusal, or a task that had ended, changed"
			case changed != (len(f.entries) > 0) || changed != (f.Version > before.Version):
				problem = "the log or the version does not follow the change"
			case (f.State == agora.TaskActive && stuck) || (f.State == agora.TaskBlocked && !stuck):
				problem = "blocked does not follow the failures"
			case changed:
				problem = watch.passed(&before, f)
			}
			if problem != "" {
				t.Fatalf("seed %d: %s\nbefore: %+v\nafter: %+v", seed, problem, before, *f)
			}
			if f.Visit != before.Visit {
				watch = gateWatch{approvers: map[string]agora.Principal{}}
				passes[before.Stage().Gate.Type]++
			}
		}
	}
	if len(passes) != 6 {
		t.Errorf("some gate was never left: %v", passes)
	}
}
