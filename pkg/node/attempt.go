package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/runtime"
	"github.com/agora/agora/pkg/runtime/governed"
)

// watchDelay spares short jobs the request that watches for a cancel.
const watchDelay = 100 * time.Millisecond

// errClaimLost stops an agent whose result the store would refuse.
var errClaimLost = errors.New("the dispatch was cancelled, or given to a newer attempt")

// attempt takes one claimed dispatch from its start to the store's acknowledgement.
func (n *Node) attempt(d *agora.Dispatch) {
	// held lasts until the result is delivered, and running until the agent must stop.
	held, release := context.WithCancel(n.alive)
	defer release()
	running, stop := context.WithCancelCause(held)
	defer stop(nil)

	fence := d.Fence()
	events := &eventQueue{tasks: &n.attempts, spool: &n.state.spool, stop: stop, send: func(r agora.Report) error {
		return retry(held, refused, func() error { return n.report(held, fence, r) })
	}}
	s := &sink{node: n, fence: fence, running: running, stop: stop, transcript: transcript{queue: events}, meter: meter{limits: d.Limits}}
	defer after(&n.attempts, watchDelay, func() { n.watch(held, s) })()
	outcome, err := n.execute(running, d, s)
	stop(nil)
	steered := s.steering.close()
	earlier, unsent := events.close()
	if d.ParentID != "" {
		n.holding.set(d.ID, true)
	}

	if err != nil {
		n.log.Info("stopped an agent", "dispatch", d.ID, "reason", err)
		n.state.spool.removePages(earlier...)
	} else {
		n.log.Debug("dispatch ended", "dispatch", d.ID, "status", outcome.Status)
		r := &result{NodeID: d.NodeID, DispatchID: d.ID, Attempt: d.Attempt, Earlier: earlier, Completion: agora.DispatchCompleteParams{
			Fence: fence, Outcome: outcome, Report: unsent, Steered: steered, DeliveryPayload: n.presentation(d, outcome), Brief: true,
		}}
		if !n.settle(held, r) {
			// Its claim may be live still. The store would send that again as it
			// was, for ever; once it lapses, a new attempt counts towards the cap.
			time.AfterFunc(2*n.opts.claimLease(), func() { n.holding.remove(d.ID) })
			return
		}
		if r.Completion.DeliveryPayload != nil {
			n.sendNow.ring()
		}
	}
	n.holding.remove(d.ID)
}

// watch renews the lease with held requests, which double as the notice of a cancel or a steer.
func (n *Node) watch(ctx context.Context, s *sink) {
	wait := min(n.opts.claimLease()/3, agora.MaxWait)
	p := agora.DispatchRenewParams{Fence: s.fence, LeaseSeconds: n.opts.ClaimLeaseSeconds, WaitMS: int(wait.Milliseconds()), Brief: true}
	var pace pacer
	for ctx.Err() == nil {
		sent := time.Now()
		switch d, err := call(ctx, &n.link, wait+callTimeout, n.store.DispatchRenew, p); {
		case errors.Is(err, agora.ErrFenced):
			s.stop(errClaimLost)
			return
		case err == nil && len(d.Steers) > 0:
			p.Steered += len(d.Steers)
			s.steering.add(s.running, d.Steers)
		default:
			pace.pause(ctx, sent, wait)
		}
	}
}

// execute runs the agent. An error means that there is no outcome to report,
// because the claim was lost or the node is stopping.
func (n *Node) execute(ctx context.Context, d *agora.Dispatch, s *sink) (agora.Outcome, error) {
	var run finishedRun
	if run.agent, run.job, run.err = n.prepare(d); run.err != nil {
		run.err = runtime.Fail(agora.FailAgentStart, run.err)
	} else {
		s.policy = run.agent.Permissions
		run.result, run.took, run.err = n.runInSlot(ctx, run.agent.Runtime, run.job, s)
	}
	if run.err != nil && run.agent.refusal() != nil {
		n.beatNow.ring() // or all the work that waits for it would fail too
	}
	run.answer, run.block = s.transcript.close(run.result.Answer)
	run.block = cmp.Or(run.block, run.result.Evidence)
	var crossed error
	if run.result.Usage, crossed = s.meter.record(run.result.Usage); crossed != nil {
		s.stop(crossed)
	}

	switch cause := context.Cause(ctx); {
	case cause == nil:
	case !errors.Is(cause, errClaimLost) && !errors.Is(cause, context.Canceled):
		run.err = cause // the node's reason for stopping the agent beats the runtime's account of it
	case run.err == nil: // it finished all the same, and the store decides whether that counts
	case errors.Is(cause, errClaimLost):
		return agora.Outcome{}, cause
	default:
		return agora.Outcome{}, errors.New("the node is stopping")
	}
	return run.outcome(), nil
}

// prepare resolves the names in a dispatch. The job holds the ids even with an error.
func (n *Node) prepare(d *agora.Dispatch) (Agent, runtime.Job, error) {
	_, agentRef, _ := agora.SplitTargetRef(d.RuntimeTargetRef)
	agent, agentErr := n.current.Load().agent(agentRef)
	workspace, workspaceErr := n.opts.workspace(cmp.Or(d.WorkspaceAlias, agent.WorkspaceAlias))
	if n.opts.implicitWorkspace && workspaceErr == nil {
		workspace.Dir = n.state.folderAt(d.CreatedAt)
	}
	if d.Step != nil {
		agent.Runtime = governed.Wrap(agent.Runtime, n.steps())
	}
	return agent, runtime.Job{
		Request:    d.Request,
		DispatchID: d.ID,
		NodeID:     d.NodeID,
		AgentRef:   agentRef,
		Owner:      d.Owner,
		Attempt:    d.Attempt,
		SessionID:  string(d.SessionID),
		Workspace:  workspace.Name,
		Dir:        workspace.Dir,
		Env:        agent.Env,
		ProcessDir: n.state.processDir,
	}, cmp.Or(agentErr, workspaceErr)
}

// enter waits for room in a semaphore, and reports whether that came before ctx ended.
func enter(ctx context.Context, room chan<- struct{}) bool {
	select {
	case room <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

// runInSlot waits for a slot and for an exclusive workspace: the store frees them
// as soon as a dispatch is cancelled, while its agent may take a moment to die. A
// child takes neither, for the store may have given it those of a parent which waits here.
func (n *Node) runInSlot(ctx context.Context, r runtime.Runtime, job runtime.Job, s *sink) (res runtime.Result, took time.Duration, err error) {
	if job.ParentID == "" {
		if workspace := n.exclusive[job.Workspace]; workspace != nil && enter(ctx, workspace) {
			defer func() { <-workspace }()
		}
		if enter(ctx, n.slots) {
			defer func() { <-n.slots }()
		}
	}
	if ctx.Err() != nil {
		return res, 0, ctx.Err()
	}

	n.active.Add(1)
	defer n.active.Add(-1)
	started := time.Now()
	s.startClock()
	defer s.clock.pause()
	defer func() {
		took = time.Since(started)
		if p := recover(); p != nil {
			n.log.Error("a runtime panicked", "dispatch", job.DispatchID, "panic", p, "stack", string(debug.Stack()))
			err = runtime.Fail(agora.FailNodeError, fmt.Errorf("the runtime of agent %s panicked; the log of node %s has the cause", job.AgentRef, job.NodeID))
		}
	}()
	res, err = r.Run(ctx, job, s)
	return res, took, err
}

// after runs f in tasks once d has passed, unless cancel is called first. Until
// then it costs no goroutine.
func after(tasks *sync.WaitGroup, d time.Duration, f func()) (cancel func()) {
	tasks.Add(1)
	timer := time.AfterFunc(d, func() {
		defer tasks.Done()
		f()
	})
	return func() {
		if timer.Stop() {
			tasks.Done()
		}
	}
}
