package govern

import (
	"cmp"
	"context"
	"slices"

	"github.com/google/uuid"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/project"
	"github.com/agora/agora/pkg/store"
)

// GovernedCreate spends an operation's consent on a task, and puts its requirement to the user.
func (s *Service) GovernedCreate(_ context.Context, p agora.GovernedCreateParams) (agora.GovernedTask, error) {
	if err := s.caller.Admit(agora.ScopeClient, p); err != nil {
		return agora.GovernedTask{}, err
	}
	who, agent := s.caller.Principal(), agora.MainAgent{SessionID: p.SessionID, ParentID: p.ParentID, ProjectFile: p.ProjectFile}
	p.Actor, p.ProjectFile = agora.Actor{}, nil
	asked := agora.ObjectOf(p)
	request := agora.ContentHash(asked)
	var t *task
	err := s.caller.Hub().Write(store.Cost{Bytes: len(asked)}, func(tx *hub.Tx) error {
		o, err := s.operationOf(tx, p.OperationID, agent)
		if err != nil {
			return err
		}
		if t, err = readTask(tx, o.TaskID); err != nil || t.Request == request {
			return err
		}
		pinned, err := o.consentedProject(agent.ProjectFile)
		if err != nil {
			return err
		}
		node, err := nodeAsSeenBy(tx, who, o.NodeID)
		if err != nil {
			return err
		}
		t = newTask(o.Operation, pinned, who, tx.Now())
		t.Request = request
		if err := t.draft(p, o.Consent.Paths, node.Agents); err != nil {
			return err
		}
		o.startTask(tx, t.ID)
		x := &taskTx{tx: tx, task: t, by: who.Name}
		if err := x.applyEffects(who.Name); err != nil {
			return err
		}
		if err := x.askRequirement(); err != nil {
			return err
		}
		return x.commit()
	})
	if err != nil {
		return agora.GovernedTask{}, err
	}
	return withPages(s.caller.Hub(), t.GovernedTask), nil
}

// nodeAsSeenBy returns a node with the agents that who may use, or the zero node.
func nodeAsSeenBy(tx *hub.Tx, who agora.Principal, nodeID string) (agora.Node, error) {
	nodes, err := tx.Hub.Nodes(tx, who)
	if i := slices.IndexFunc(nodes, func(n agora.Node) bool { return n.NodeID == nodeID }); i >= 0 {
		return nodes[i], err
	}
	return agora.Node{}, err
}

// checkWorkspace refuses a project in which its node has said that it does no task.
func checkWorkspace(tx *hub.Tx, at agora.Checkout) error {
	node, err := nodeAsSeenBy(tx, agora.Admin(), at.NodeID)
	if len(node.ProjectKeys) > 0 && !slices.Contains(node.ProjectKeys, agora.ProjectKey(at.Root)) {
		return agora.Errorf(agora.ErrConflict, "GAC_PROJECT_NOT_ALLOWED: %q is not a workspace of node %s, so no task can run in it. "+
			"The user starts the node in that folder, or adds it with --workspace NAME=DIR; then ask again", at.Root, at.NodeID)
	}
	return err
}

func newTask(o agora.Operation, pinned *project.Project, who agora.Principal, now agora.Time) *task {
	// An admin may create it for the operation's owner, whose work it stays.
	who.Name = o.Owner
	return &task{Who: who, ProjectHash: o.ProjectHash, Books: map[string]*book{}, project: pinned, GovernedTask: agora.GovernedTask{
		ID: agora.GovernedIDPrefix + uuid.NewString(), OperationID: o.ID, Owner: o.Owner, SessionID: o.SessionID,
		Checkout: o.Checkout, ProjectID: o.ProjectID, Mode: o.Mode, Status: agora.GovernedRunning, CreatedAt: now,
	}}
}

// draft fills in a new task, or says why it may not be made.
func (t *task) draft(p agora.GovernedCreateParams, consented []string, agents []agora.Agent) (err error) {
	t.Name, t.StepSeconds = p.Name, cmp.Or(p.StepSeconds, agora.DefaultStepSeconds)
	if p.Mode != "" && p.Mode != t.Mode {
		return agora.Errorf(agora.ErrConflict, "GAC_TASK_MODE_MISMATCH: the user agreed to a %s, not a %s; leave out the mode, or assess again", t.Mode, p.Mode)
	}
	if err := t.project.CheckReady(); err != nil {
		return err
	}
	if t.Requirement, t.Contract, err = freezeInputs(p.Requirement, p.Contract); err != nil {
		return err
	}
	nodes, err := t.checkNodes(p.Plan.Nodes, consented)
	if err != nil {
		return err
	}
	t.Steps = buildGraph(t.Mode, nodes)
	if err := cmp.Or(t.checkContract(), t.staff(agents, p.Agent), t.checkModels()); err != nil {
		return err
	}
	t.record("task-created", details{"name": t.Name, "mode": t.Mode, "node_count": len(t.Steps), "project_hash": t.ProjectHash})
	if t.recordRequirement(); t.Contract != nil {
		t.recordContract()
	}
	return nil
}

// freezeInputs freezes a requirement, and against it a contract if there is one.
func freezeInputs(r agora.Requirement, c *agora.Contract) (agora.Requirement, *agora.Contract, error) {
	r, err := freezeRequirement(r)
	if err != nil || c == nil {
		return r, nil, err
	}
	contract, err := freezeContract(*c, r)
	return r, &contract, err
}
