package action

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/project"
	"github.com/agora/agora/pkg/runtime/governed"
)

// Seat says where the caller of a [GacTool] is.
type Seat struct {
	// SessionID is the caller's session, which has a current operation. A caller
	// without one names its operation in each call.
	SessionID string
	// Child says that another session started the caller's. It may use only gac_expert.
	Child bool
	// Locate returns the project's folder, which is on this machine, and its node.
	// It is given the parameter project, which only [ExplicitGacTools] have. The
	// tools resolve links in Root, and read no other folder: never one that the
	// store names, since a caller may have put that there.
	Locate func(ctx context.Context, project string) (agora.Checkout, error)
	// Ask, if set, puts an open escalation, downgrade or requirement to the user,
	// and returns once it has stored the answer. The tools read the decision from
	// the store. Without it, or if it fails, they give the dashboard's link.
	Ask func(ctx context.Context, consent agora.Consent) error
	// Merges says that the host itself executes a merge once it is approved.
	Merges bool
}

// guarded reports whether the caller's own writes are checked, which takes a session.
func (s Seat) guarded() bool { return s.SessionID != "" }

// A site is the caller's project, as it is on the disk now.
type site struct {
	agora.Checkout
	project *project.Project // nil if there is a problem
	problem error
}

func (r projectRef) locate(ctx context.Context, env Env) (s site, err error) {
	if s.Checkout, err = env.Seat.Locate(ctx, r.Project); err != nil {
		return s, err
	}
	if s.Root, err = filepath.EvalSymlinks(s.Root); err != nil {
		return s, agora.Invalidf(projectKey, "cannot be opened: %v", err)
	}
	s.project, err = project.Load(s.Root)
	switch {
	case errors.Is(err, project.ErrAbsent):
		s.problem = agora.Errorf(agora.ErrNotFound,
			"%s has no %s, so it is not governed: work as usual. To opt in, the user runs `agora govern init` in that folder.", s.Root, project.File)
	case err != nil:
		s.problem = agora.Errorf(agora.ErrInvalid, "%v\nWrite nothing in this project until the user has put the file right.", err)
	}
	return s, nil
}

// governedSite is locate, for an action that needs a valid project file.
func (r projectRef) governedSite(ctx context.Context, env Env) (site, error) {
	s, err := r.locate(ctx, env)
	if err != nil {
		return s, err
	}
	return s, s.problem
}

func (s site) mainAgent(env Env) agora.MainAgent {
	return agora.MainAgent{Checkout: s.Checkout, SessionID: env.Seat.SessionID, ProjectFile: []byte(s.project.Text), ParentID: env.ParentID}
}

// readyForTask names all that the project lacks, so that the user is not asked to
// agree to a task that cannot start.
func (s site) readyForTask(ctx context.Context, env Env) error {
	agents, err := AgentsOn(ctx, env.Store, s.NodeID)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(agents, func(t agora.Target) bool { return !t.Diagnostic }) {
		err = fmt.Errorf("GAC_UNSCHEDULABLE_CAPABILITIES: node %s has no agent to do a task. The user starts one in the project with `agora start --agent NAME=exec:COMMAND`", s.NodeID)
	}
	if err := errors.Join(governed.Ready(ctx, s.Root), s.project.CheckReady(), err); err != nil {
		return agora.Errorf(agora.ErrConflict, "%v", err)
	}
	return nil
}

func (r operationRef) require(env Env) error {
	if r.OperationID == "" && env.Seat.SessionID == "" {
		return agora.Invalidf("operation_id", `is required; %s with action "begin" gives one`, GacProject)
	}
	return nil
}

// find returns the operation that is named, or else the session's, or nil.
func (r operationRef) find(ctx context.Context, env Env, s site) (*agora.Operation, error) {
	p := agora.OperationGetParams{ID: r.OperationID}
	if p.ID == "" {
		if p = (agora.OperationGetParams{SessionID: env.Seat.SessionID, NodeID: s.NodeID, Root: s.Root}); p.SessionID == "" {
			return nil, nil
		}
	}
	op, err := env.Store.OperationGet(ctx, p)
	switch {
	case p.ID == "" && errors.Is(err, agora.ErrNotFound):
		return nil, nil
	case err != nil:
		return nil, err
	case op.Checkout != s.Checkout:
		return nil, agora.Invalidf("operation_id", "belongs to %s on node %s, but this call is about %s on node %s; name the same project as when it began",
			cell(op.Root), cell(op.NodeID), s.Root, s.NodeID)
	}
	return &op, nil
}

// operation is find, for an action that needs an operation and a valid project file.
func (r operationRef) operation(ctx context.Context, env Env, in projectRef) (site, *agora.Operation, error) {
	s, err := in.governedSite(ctx, env)
	if err == nil {
		err = r.require(env)
	}
	if err != nil {
		return s, nil, err
	}
	op, err := r.find(ctx, env, s)
	if op == nil && err == nil {
		err = errNoOperation
	}
	return s, op, err
}

var errNoOperation = agora.Errorf(agora.ErrConflict, `this session has no operation. Call %s with action "begin", then "assess"`, GacProject)
