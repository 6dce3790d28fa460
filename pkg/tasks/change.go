package tasks

import (
	"cmp"
	"context"
	"strings"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/rows"
	"github.com/agora/agora/pkg/store"
)

// step takes one decision on a task, and stores what comes of it, also in r.
func step(tx *hub.Tx, r *taskRow, actor string, decide func(*flow) error) (err error) {
	f := &flow{Task: r.Task, now: tx.Now(), actor: actor, page: pageOf(tx.Hub, r.ID)}
	if f.subtasks, err = tallySubtasks(tx, *r); err != nil {
		return err
	}
	if err := decide(f); err != nil {
		return err
	}
	save(tx.Tx, r.seq, f)
	r.Task = f.Task
	return nil
}

type validator interface{ Validate() error }

// change is a write to a task that the caller sees.
func (s *Service) change(scope agora.Scope, p validator, id string, decide func(*hub.Tx, taskRow, *flow) error) (agora.Task, error) {
	if err := s.caller.Admit(scope, p); err != nil {
		return agora.Task{}, err
	}
	return rows.Write(s.caller, store.Cost{}, func(tx *hub.Tx) (agora.Task, error) {
		r, err := visibleTask(tx, s.caller.Principal(), id)
		if err == nil {
			err = step(tx, &r, s.caller.Name(), func(f *flow) error { return decide(tx, r, f) })
		}
		return s.shown(r.Task), err
	})
}

// control is a change that only the owner or an admin may make.
func (s *Service) control(p validator, id string, decide func(*hub.Tx, taskRow, *flow) error) (agora.Task, error) {
	return s.change(agora.ScopeClient, p, id, func(tx *hub.Tx, r taskRow, f *flow) error {
		if err := s.caller.CheckOwner(r.ID, r.Owner); err != nil {
			return err
		}
		return decide(tx, r, f)
	})
}

// TaskAdvance leaves a stage whose gate is open.
func (s *Service) TaskAdvance(_ context.Context, p agora.TaskAdvanceParams) (agora.Task, error) {
	return s.control(p, p.ID, func(_ *hub.Tx, _ taskRow, f *flow) error { return f.advance(p.Visit, p.NextStageID) })
}

// TaskPause pauses a task.
func (s *Service) TaskPause(_ context.Context, p agora.TaskChangeParams) (agora.Task, error) {
	return s.control(p, p.ID, func(_ *hub.Tx, _ taskRow, f *flow) error { return f.pause(p.Reason) })
}

// TaskResume ends a pause.
func (s *Service) TaskResume(_ context.Context, p agora.TaskChangeParams) (agora.Task, error) {
	return s.control(p, p.ID, func(_ *hub.Tx, _ taskRow, f *flow) error { return f.resume(p.Reason) })
}

// TaskUnblock accepts the failures that block a task.
func (s *Service) TaskUnblock(_ context.Context, p agora.TaskChangeParams) (agora.Task, error) {
	return s.control(p, p.ID, func(tx *hub.Tx, r taskRow, f *flow) error {
		tx.Exec(acceptFailures, r.seq, r.Visit) // a refusal undoes it
		return f.unblock(p.Reason)
	})
}

// TaskCancel ends a task and its unfinished dispatches together.
func (s *Service) TaskCancel(_ context.Context, p agora.TaskChangeParams) (agora.Task, error) {
	return s.control(p, p.ID, func(tx *hub.Tx, r taskRow, f *flow) error {
		if err := f.cancel(p.Reason); err != nil {
			return err
		}
		return cancelSubtasks(tx, r, strings.TrimSuffix(r.ID+" was cancelled: "+p.Reason, ": "))
	})
}

// TaskApprove passes a human gate.
func (s *Service) TaskApprove(_ context.Context, p agora.TaskDecideParams) (agora.Task, error) {
	return s.decideGate(p, p.ID, decision{verdict: agora.VoteApprove, why: cmp.Or(p.Comment, p.Reason), visit: p.Visit})
}

// TaskReject sends a task back from a human gate.
func (s *Service) TaskReject(_ context.Context, p agora.TaskDecideParams) (agora.Task, error) {
	return s.decideGate(p, p.ID, decision{verdict: agora.VoteReject, why: cmp.Or(p.Reason, p.Comment), visit: p.Visit})
}

// TaskConfirm votes at a quorum gate.
func (s *Service) TaskConfirm(_ context.Context, p agora.TaskConfirmParams) (agora.Task, error) {
	return s.decideGate(p, p.ID, decision{verdict: p.Vote, why: p.Comment, visit: p.Visit, voteOnly: true})
}

func (s *Service) decideGate(p validator, id string, d decision) (agora.Task, error) {
	d.who = s.caller.Principal()
	return s.change(agora.ScopeHuman, p, id, func(tx *hub.Tx, r taskRow, f *flow) error {
		if err := f.decide(d); err != nil {
			return err
		}
		s.caller.Audit(tx.Tx, "task."+string(d.verdict), r.ID, map[string]any{
			"stage": r.CurrentStage, "visit": r.Visit, "gate": r.Stage().Gate.Type, "comment": d.why,
		})
		return nil
	})
}
