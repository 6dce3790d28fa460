package govern

import (
	"context"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/project"
	"github.com/agora/agora/pkg/rows"
	"github.com/agora/agora/pkg/store"
)

// OperationBegin ends the session's operation and opens the next.
func (s *Service) OperationBegin(_ context.Context, p agora.OperationBeginParams) (agora.Operation, error) {
	if err := s.caller.Admit(agora.ScopeClient, p); err != nil {
		return agora.Operation{}, err
	}
	return rows.Write(s.caller, store.Cost{Bytes: len(p.ProjectFile)}, func(tx *hub.Tx) (agora.Operation, error) {
		previous, err := s.operationOf(tx, "", p.MainAgent)
		if err == nil {
			err = s.endOperation(tx, previous, "the session began another")
		}
		if err != nil {
			return agora.Operation{}, err
		}
		o, err := s.beginOperation(tx, p.MainAgent, p.Reason)
		return o.settled(tx, err)
	})
}

// operationOf returns the operation that a main agent names, or else its session's
// newest, which may have ended or be missing.
func (s *Service) operationOf(tx *hub.Tx, id string, a agora.MainAgent) (*operation, error) {
	if err := checkMainAgent(tx, a.ParentID); err != nil {
		return nil, err
	}
	if id == "" {
		return sessionOperation(tx, s.caller.Name(), a.SessionID, a.Checkout)
	}
	o, err := s.ownOperation(tx, id)
	if err != nil {
		return nil, err
	}
	if a.Root != "" && a.Checkout != o.Checkout {
		return nil, agora.Errorf(agora.ErrForbidden, "GAC_OPERATION_OWNER_DENIED: %s is for %s on %s; begin another for this project", id, o.Root, o.NodeID)
	}
	return o, o.checkSession(a.SessionID)
}

func (s *Service) ownOperation(tx *hub.Tx, id string) (*operation, error) {
	o, err := visibleOperation(tx, s.caller.Principal(), id)
	if err != nil {
		return nil, err
	}
	return o, s.caller.CheckOwner(id, o.Owner)
}

func (o *operation) checkSession(sessionID string) error {
	if sessionID != "" && sessionID != o.SessionID {
		return agora.Errorf(agora.ErrForbidden, "GAC_OPERATION_OWNER_DENIED: %s is another session's; leave out operation_id to use your own", o.ID)
	}
	return nil
}

// checkMainAgent refuses the agent of a governed step, and of any work that one handed on.
func checkMainAgent(tx *hub.Tx, dispatchID string) error {
	for dispatchID != "" {
		found, err := tx.Hub.Dispatches(tx, false, dispatchID)
		if err != nil || len(found) == 0 {
			return err
		}
		if step := found[0].Step; step != nil {
			return agora.Errorf(agora.ErrForbidden,
				"GAC_OPERATION_ROOT_REQUIRED: only the main agent has operations, and you work for the role %s; do that step, or report it as blocked", step.Role)
		}
		dispatchID = found[0].ParentID
	}
	return nil
}

// beginOperation returns a new operation, which is yet to be settled.
func (s *Service) beginOperation(tx *hub.Tx, a agora.MainAgent, reason string) (*operation, error) {
	who := s.caller.Principal()
	onNode := func(ref string) bool { return strings.HasPrefix(ref, "dsh:"+a.NodeID+":") }
	if len(who.Targets) > 0 && !slices.ContainsFunc(who.Targets, onNode) {
		return nil, agora.Errorf(agora.ErrForbidden, "node %s has none of this token's targets, which are %s", a.NodeID, strings.Join(who.Targets, ", "))
	}
	p, err := parseProjectFile(a.ProjectFile)
	if err != nil {
		return nil, err
	}
	o := &operation{changed: true, Operation: agora.Operation{
		ID: "op-" + uuid.NewString(), Owner: who.Name, Checkout: a.Checkout, SessionID: a.SessionID, Reason: reason,
		Status: agora.OperationDirect, Mode: agora.DirectEdit, SuggestedMode: agora.DirectEdit, CreatedAt: tx.Now(),
	}}
	o.pin(p)
	o.audit(tx, who.Name, "gac/operation-begun", details{"reason": reason, "project_hash": o.ProjectHash})
	return o, nil
}

// openOperation is operationOf, but begins one for a session that has none open.
func (s *Service) openOperation(tx *hub.Tx, id string, a agora.MainAgent) (*operation, error) {
	o, err := s.operationOf(tx, id, a)
	switch {
	case err != nil || o.isOpen():
		return o, err
	case id != "":
		return nil, o.errEnded()
	}
	return s.beginOperation(tx, a, "")
}

func (o *operation) errEnded() error {
	return agora.Errorf(agora.ErrConflict, "GAC_OPERATION_ENDED: %s has ended; assess without operation_id to open another", o.ID)
}

func parseProjectFile(file []byte) (*project.Project, error) {
	p, err := project.Parse(file)
	if err != nil {
		return nil, &agora.Error{Code: agora.ErrInvalid, Field: "project_file", Message: err.Error()}
	}
	return p, nil
}

func (o *operation) pin(p *project.Project) {
	o.projectFile, o.ProjectID, o.ProjectHash = []byte(p.Text), p.ID, p.Hash
}

// OperationGet returns an operation, after waiting for its next change if told to.
func (s *Service) OperationGet(ctx context.Context, p agora.OperationGetParams) (agora.Operation, error) {
	if err := s.caller.Admit(agora.ScopeClient, p); err != nil {
		return agora.Operation{}, err
	}
	who, topic := s.caller.Principal(), p.ID
	if topic == "" {
		topic = sessionTopic(who.Name, p.SessionID)
	}
	var o *operation
	err := s.caller.Await(ctx, topic, p.WaitMS, func() (done bool, err error) {
		if p.ID != "" {
			o, err = visibleOperation(s.db.Reader(ctx), who, p.ID)
		} else if o, err = sessionOperation(s.db.Reader(ctx), who.Name, p.SessionID, agora.Checkout{NodeID: p.NodeID, Root: p.Root}); err == nil && o.ID == "" {
			err = agora.Errorf(agora.ErrNotFound, "this session has no operation; gac_project assess opens one")
		}
		return !o.isOpen() || o.Version > p.AfterVersion, err
	})
	if err != nil {
		return agora.Operation{}, err
	}
	return o.Operation, nil
}

// OperationEnd ends an operation.
func (s *Service) OperationEnd(_ context.Context, p agora.OperationEndParams) (agora.Operation, error) {
	if err := s.caller.Admit(agora.ScopeClient, p); err != nil {
		return agora.Operation{}, err
	}
	return s.changeOperation(p.ID, func(tx *hub.Tx, o *operation) error {
		if err := o.checkSession(p.SessionID); err != nil {
			return err
		}
		return s.endOperation(tx, o, p.Reason)
	})
}

// changeOperation calls change on an operation that the caller may change, and settles it.
func (s *Service) changeOperation(id string, change func(*hub.Tx, *operation) error) (agora.Operation, error) {
	return rows.Write(s.caller, store.Cost{}, func(tx *hub.Tx) (agora.Operation, error) {
		o, err := s.ownOperation(tx, id)
		if err == nil {
			err = change(tx, o)
		}
		return o.settled(tx, err)
	})
}

func (s *Service) endOperation(tx *hub.Tx, o *operation, reason string) error {
	if err := o.checkUnlocked(); err != nil || !o.isOpen() {
		return err
	}
	if err := o.end(tx, s.caller.Name(), reason); err != nil {
		return err
	}
	return o.settle(tx)
}

func (o *operation) end(tx *hub.Tx, by, reason string) error {
	o.dropLease(tx, by)
	err := o.voidConsents(tx, "the operation ended", anyConsent)
	o.Status, o.EndedIn, o.Mode, o.changed = agora.OperationEnded, o.Mode, agora.ReadOnly, true
	o.audit(tx, by, "gac/operation-ended", details{"reason": reason})
	return err
}

func (o *operation) checkUnlocked() error {
	if o.hasOpenTask() {
		return agora.Errorf(agora.ErrConflict, "GAC_ACTIVE_TASK_MODE_LOCKED: %s", o.nextStep())
	}
	return nil
}

// nextStep says how the operation stands, and how to go on.
func (o *operation) nextStep() string {
	switch {
	case !o.isOpen():
		return "it has ended; assess the next change with gac_project"
	case o.TaskID != "":
		return "task " + o.TaskID + " is open; complete or cancel it with gac_task"
	case o.Status == agora.OperationPending:
		return "the user has yet to agree; ask with gac_project request_upgrade"
	case o.Status == agora.OperationRejected:
		return "the user refused; ask them what they want, and assess that"
	case o.Assessment == nil:
		return "it has no assessment; give one with gac_project assess"
	case o.Mode.NeedsTask():
		return "the user agreed to a " + string(o.Mode) + "; start it with gac_task create"
	}
	return "its mode is " + string(o.Mode) + "; assess again if the change is another than you said"
}
