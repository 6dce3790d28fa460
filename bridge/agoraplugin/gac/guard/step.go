package guard

import (
	"fmt"

	"github.com/agora/agora/bridge"
	"github.com/agora/agora/pkg/govern"
	"github.com/agora/agora/pkg/project"
	"github.com/agora/agora/pkg/runtime"
	"github.com/agora/agora/pkg/scope"
)

type boundStep struct {
	job  runtime.Job
	seat govern.StepSeat
}

// Tools names all that the job's step may call.
func (g *Guard) Tools(job runtime.Job) ([]string, error) {
	seat, err := seatOf(job)
	if err != nil {
		return nil, err
	}
	return govern.StepTools(seat.Step, seat.Project), nil
}

// Bind holds a new session to its job's step until release is called. Before and
// after that the session may call nothing.
func (g *Guard) Bind(sessionID string, job runtime.Job) (release func(), err error) {
	if !g.holdsCheckout(job.Dir) {
		return nil, fmt.Errorf("the step's folder %s is not under %s, so its tool calls would not be guarded", job.Dir, g.opts.Checkouts)
	}
	seat, err := seatOf(job)
	if err != nil {
		return nil, err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.steps[sessionID] = &boundStep{job, seat}
	return func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		delete(g.steps, sessionID)
	}, nil
}

// JobOf returns the step's job that a call is made for, if there is one.
func (g *Guard) JobOf(call bridge.Call) (runtime.Job, bool) {
	if step := g.step(call); step != nil {
		return step.job, true
	}
	return runtime.Job{}, false
}

func (g *Guard) step(call bridge.Call) *boundStep {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.steps[call.RootSessionID]
}

func seatOf(job runtime.Job) (seat govern.StepSeat, err error) {
	seat = govern.StepSeat{Step: job.Step, DispatchID: job.DispatchID, Attempt: job.Attempt}
	if seat.Project, err = project.Load(job.Step.Root); err != nil {
		return seat, err
	}
	if seat.Project.Hash != job.Step.ProjectHash {
		return seat, fmt.Errorf("%s has changed since the user consented; restore it, or cancel the task", project.File)
	}
	seat.WriteScope, err = scope.Parse(job.Step.WriteScope)
	return seat, err
}
