package govern

import (
	"context"
	"fmt"
	"slices"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/rows"
	"github.com/agora/agora/pkg/store"
)

// ExpertStart starts a helper for the running dispatch of a design step.
func (s *Service) ExpertStart(_ context.Context, p agora.ExpertStartParams) (expert agora.Expert, err error) {
	if err := s.caller.Admit(agora.ScopeClient, p); err != nil {
		return expert, err
	}
	err = s.caller.Hub().Write(store.Cost{}, func(tx *hub.Tx) error {
		x, step, err := s.askingDesigner(tx, p.ParentID)
		if err != nil {
			return err
		}
		earlier, err := tx.Hub.Dispatches(tx, true, x.Experts[p.ParentID]...)
		if err != nil {
			return err
		} else if err := checkExpertBudget(earlier); err != nil {
			return err
		}
		d, err := tx.Create(x.Who, hub.Holder{Kind: hub.KindGoverned, ID: x.ID}, x.expertRequest(step, p))
		if err != nil {
			return err
		}
		if x.Experts == nil {
			x.Experts = map[string][]string{}
		}
		x.Experts[p.ParentID], expert = append(x.Experts[p.ParentID], d.ID), expertOf(d)
		x.record("expert-started", details{"node_id": step.ID, "parent_dispatch_id": p.ParentID, "helper_id": d.ID, "question": p.Question})
		return x.commit()
	})
	return rows.Written(expert, err)
}

// askingDesigner opens the task of which parentID is the current attempt of a design step.
func (s *Service) askingDesigner(tx *hub.Tx, parentID string) (*taskTx, *agora.TaskStep, error) {
	parent, err := s.ownDispatch(tx, parentID)
	if err != nil {
		return nil, nil, err
	} else if err := s.caller.CheckOwner(parent.ID, parent.Owner); err != nil {
		return nil, nil, err
	}
	invalid := agora.Errorf(agora.ErrConflict, "GAC_EXPERT_PARENT_INVALID: only the running attempt of a design step may start a helper; work the question out yourself")
	if parent.Step == nil || !isDesigner(parent.Step.Role) || parent.Status != agora.Claimed {
		return nil, nil, invalid
	}
	t, err := readTask(tx, parent.Step.TaskID)
	if err != nil {
		return nil, nil, err
	}
	step := t.attemptOf(parentID)
	if step == nil {
		return nil, nil, invalid
	}
	x, err := openTask(tx, t, s.caller.Name())
	return x, step, err
}

// ownDispatch makes someone else's dispatch look like a missing one.
func (s *Service) ownDispatch(q store.Querier, id string) (agora.Dispatch, error) {
	found, err := s.caller.Hub().Dispatches(q, false, id)
	if err != nil {
		return agora.Dispatch{}, err
	} else if len(found) == 0 || !s.caller.Principal().Owns(found[0].Owner) {
		return agora.Dispatch{}, agora.Errorf(agora.ErrNotFound, "there is no dispatch %s among yours", id)
	}
	return found[0], nil
}

func checkExpertBudget(earlier []agora.Dispatch) error {
	running := slices.DeleteFunc(slices.Clone(earlier), func(d agora.Dispatch) bool { return d.Status.Terminal() })
	switch {
	case len(earlier) >= agora.MaxExperts:
		return agora.Errorf(agora.ErrConflict, "GAC_EXPERT_BUDGET_EXCEEDED: this step has had its %d helpers; finish the design yourself", agora.MaxExperts)
	case len(running) >= agora.MaxRunningExperts:
		return agora.Errorf(agora.ErrConflict, "GAC_EXPERT_BUDGET_EXCEEDED: %d helpers are running; wait for %s first", len(running), running[0].ID)
	}
	return nil
}

// expertRequest is always strict: only the runtime can keep a helper from a shell.
func (t *task) expertRequest(parent *agora.TaskStep, p agora.ExpertStartParams) agora.Request {
	return agora.Request{
		RuntimeTargetRef: agora.TargetRef(t.NodeID, parent.Agent), ParentID: p.ParentID, Limits: t.limitsOf(parent),
		Prompt: expertPrompt(&t.GovernedTask, parent, t.project, p),
		Step: &agora.Step{
			TaskID: t.ID, ID: fmt.Sprintf("%s-expert-%d", parent.ID, len(t.Experts[p.ParentID])+1), Role: agora.RoleExpert,
			Root: t.Root, ProjectHash: t.ProjectHash, Base: t.Base,
			Tools: agora.Toolset{Read: !isBlind(parent.Role)}, Strict: true, Route: t.project.Route(agora.RoleExpert),
		},
	}
}

// ExpertGet returns a helper, or waits for its end.
func (s *Service) ExpertGet(ctx context.Context, p agora.ExpertGetParams) (agora.Expert, error) {
	if err := s.caller.Admit(agora.ScopeClient, p); err != nil {
		return agora.Expert{}, err
	}
	var d agora.Dispatch
	err := s.caller.Await(ctx, expertTopic(p.ID), p.WaitMS, func() (done bool, err error) {
		if d, err = s.ownDispatch(s.db.Reader(ctx), p.ID); err == nil && (d.Step == nil || d.ParentID != p.ParentID) {
			err = agora.Errorf(agora.ErrNotFound, "%s is not a helper of this step; use the helper_id that start returned", p.ID)
		}
		return d.Status.Terminal(), err
	})
	if err != nil {
		return agora.Expert{}, err
	}
	return expertOf(d), nil
}

func expertTopic(id string) string { return "expert " + id }

func expertOf(d agora.Dispatch) agora.Expert {
	expert := agora.Expert{ID: d.ID, ParentID: d.ParentID, Status: d.Status}
	if !d.Status.Terminal() {
		return expert
	}
	var report stepReport
	result, err := resultOf(d)
	if err == nil {
		report, err = readReport(agora.RoleExpert, nil, nil, result.Report)
	}
	expert.Summary, expert.Artifact = report.Summary, report.Artifact
	if err != nil {
		expert.Error = err.Error()
	}
	if d.Status == agora.Completed && (err != nil || report.Status != agora.StepCompleted) {
		expert.Status = agora.Failed
	}
	return expert
}

// endExperts follows the end of any of a task's dispatches, even once the task has
// ended. It wakes whoever waits for a helper, and cancels a designer's helpers.
func (t *task) endExperts(tx *hub.Tx, d agora.Dispatch) error {
	if d.Step.Role == agora.RoleExpert {
		tx.Publish(expertTopic(d.ID), nil, 0)
	}
	for _, id := range t.Experts[d.ID] {
		if err := tx.Cancel(id, "the step that it helped has ended"); err != nil {
			return err
		}
	}
	return nil
}
