package govern

import (
	"cmp"
	"context"
	"strings"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/rows"
	"github.com/agora/agora/pkg/store"
)

var _ agora.GovernedService = (*Service)(nil)

// GovernedGet returns a task, after waiting for its next change if told to.
func (s *Service) GovernedGet(ctx context.Context, p agora.GovernedGetParams) (agora.GovernedTask, error) {
	if err := s.caller.Admit(agora.ScopeClient, p); err != nil {
		return agora.GovernedTask{}, err
	}
	return s.awaitTask(ctx, p.ID, p.WaitMS, func(t *task) bool { return t.Version > p.AfterVersion })
}

// awaitTask returns a task once it has ended or is ready, or waitMS is over.
func (s *Service) awaitTask(ctx context.Context, idOrName string, waitMS int, ready func(*task) bool) (agora.GovernedTask, error) {
	var t *task
	read := func() (done bool, err error) {
		t, err = visibleTask(s.db.Reader(ctx), s.caller.Principal(), idOrName)
		return err == nil && (t.Status.Terminal() || ready(t)), err
	}
	done, err := read()
	if !done && err == nil && waitMS > 0 {
		idOrName = t.ID
		err = s.caller.Await(ctx, t.ID, waitMS, read)
	}
	if err != nil {
		return agora.GovernedTask{}, err
	}
	return withPages(s.caller.Hub(), t.GovernedTask), nil
}

// GovernedList returns a page of the caller's tasks.
func (s *Service) GovernedList(ctx context.Context, p agora.GovernedListParams) (agora.GovernedList, error) {
	if err := s.caller.Admit(agora.ScopeClient, p); err != nil {
		return agora.GovernedList{}, err
	}
	listing := rows.NewestFirst(`SELECT seq, body FROM governed_tasks`).VisibleTo(s.caller.Principal()).
		Match("status", string(p.Status)).Match("node_id", p.NodeID).Match("root", p.Root).Match("session_id", p.SessionID)
	page, err := rows.List(s.db.Reader(ctx), listing, p.Page, func(t *agora.GovernedTask, _ int64) { *t = withPages(s.caller.Hub(), *t) })
	return agora.GovernedList{Tasks: page.Items, NextCursor: page.Next}, err
}

// taskChange is a main agent's request to change a task.
type taskChange struct {
	params interface{ Validate() error }
	id     string
	actor  agora.Actor
	// leadsTo is the final status, if any, in which the request has been met already.
	leadsTo agora.GovernedStatus
}

// changeTask calls decide on a task that the caller may change, and commits what comes of that.
func (s *Service) changeTask(c taskChange, decide func(*taskTx) error) (agora.GovernedTask, error) {
	if err := s.caller.Admit(agora.ScopeClient, c.params); err != nil {
		return agora.GovernedTask{}, err
	}
	who := s.caller.Principal()
	var t *task
	err := s.caller.Hub().Write(store.Cost{}, func(tx *hub.Tx) (err error) {
		if t, err = visibleTask(tx, who, c.id); err != nil {
			return err
		}
		switch err := cmp.Or(s.caller.CheckOwner(t.ID, t.Owner), checkMainAgent(tx, c.actor.ParentID)); {
		case err != nil:
			return err
		case c.actor.SessionID != "" && c.actor.SessionID != t.SessionID:
			return agora.Errorf(agora.ErrForbidden, "GAC_OPERATION_OWNER_DENIED: %s is another session's; if that is gone, cancel the task", t.ID)
		case t.Status == c.leadsTo:
			return nil
		case t.Status.Terminal():
			return agora.Errorf(agora.ErrConflict, "%s is %s; assess the next change with gac_project", t.ID, t.Status)
		}
		return t.change(tx, who.Name, decide)
	})
	if err != nil {
		return agora.GovernedTask{}, err
	}
	return withPages(s.caller.Hub(), t.GovernedTask), nil
}

// GovernedRevise replaces a frozen input, and has all that rests on it done again.
func (s *Service) GovernedRevise(_ context.Context, p agora.GovernedReviseParams) (agora.GovernedTask, error) {
	return s.changeTask(taskChange{params: p, id: p.ID, actor: p.Actor}, func(x *taskTx) error {
		requirement, contract, err := freezeInputs(*cmp.Or(p.Requirement, &x.Requirement), cmp.Or(p.Contract, x.Contract))
		if err != nil {
			return err
		}
		if err := x.revise(requirement, contract, p.Plan, p.Reason); err != nil || p.Requirement == nil {
			return err
		}
		return x.askRequirement()
	})
}

// GovernedDesign records the main agent's word on one version of the design.
func (s *Service) GovernedDesign(_ context.Context, p agora.GovernedDesignParams) (agora.GovernedTask, error) {
	return s.changeTask(taskChange{params: p, id: p.ID, actor: p.Actor}, func(x *taskTx) error { return x.decideDesign(p, x.by, x.tx.Now()) })
}

// GovernedReopen has a step done again, with all that rests on it.
func (s *Service) GovernedReopen(_ context.Context, p agora.GovernedReopenParams) (agora.GovernedTask, error) {
	return s.changeTask(taskChange{params: p, id: p.ID, actor: p.Actor}, func(x *taskTx) error { return x.reopen(p.StepID, p.Reason) })
}

// GovernedComplete has a task that nothing blocks published.
func (s *Service) GovernedComplete(ctx context.Context, p agora.GovernedCompleteParams) (agora.GovernedTask, error) {
	t, err := s.changeTask(taskChange{p, p.ID, p.Actor, agora.GovernedCompleted}, func(x *taskTx) error { return x.close() })
	if err != nil || p.WaitMS == 0 {
		return t, err
	}
	return s.awaitTask(ctx, t.ID, p.WaitMS, func(t *task) bool { return t.Due != nil || !t.Closing })
}

// GovernedCancel ends a task, and with it its operation.
func (s *Service) GovernedCancel(_ context.Context, p agora.GovernedCancelParams) (agora.GovernedTask, error) {
	anySession := agora.Actor{ParentID: p.ParentID} // or a task would outlive the only one who can end it
	return s.changeTask(taskChange{p, p.ID, anySession, agora.GovernedCancelled}, func(x *taskTx) error {
		x.cancel(cmp.Or(strings.TrimSpace(p.Reason), "cancelled by caller"))
		return nil
	})
}
