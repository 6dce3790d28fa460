package agora

import (
	"context"
	"fmt"
	"slices"
)

// GovernedService is the part of [Service] that runs governed tasks.
//
// A task is named by its id, or by its Name, which finds the caller's newest that
// has it. Someone else's is [ErrNotFound]. No operation takes a step's result, a
// plan's cases, evidence or a review: those come only from the task's own dispatches.
type GovernedService interface {
	GovernedCreate(context.Context, GovernedCreateParams) (GovernedTask, error)
	GovernedGet(context.Context, GovernedGetParams) (GovernedTask, error)
	GovernedList(context.Context, GovernedListParams) (GovernedList, error)
	GovernedRevise(context.Context, GovernedReviseParams) (GovernedTask, error)
	GovernedDesign(context.Context, GovernedDesignParams) (GovernedTask, error)
	GovernedReopen(context.Context, GovernedReopenParams) (GovernedTask, error)
	GovernedComplete(context.Context, GovernedCompleteParams) (GovernedTask, error)
	GovernedCancel(context.Context, GovernedCancelParams) (GovernedTask, error)
}

// GovernedIDPrefix starts every governed task's id.
const GovernedIDPrefix = "gac-"

// Limits on a governed task.
const (
	MaxGovernedSteps       = 64  // that the main agent may ask for
	MaxStepListEntries     = 256 // in each list of a [StepSpec]
	MaxObjectiveChars      = 10_000
	MaxStepAttempts        = 10 // in all, however often it is reopened
	MaxStepSeconds         = 86_400
	DefaultStepSeconds     = 3600
	MaxGovernedReasonChars = 10_000
)

// Actor says who, behind the caller's token, asks for a change to a task.
type Actor struct {
	// SessionID is the asking agent's session, where it has one. A task that has a
	// session is changed by no other.
	SessionID string `json:"session_id,omitzero"`
	// ParentID is the running dispatch whose agent asks. A step's agent is refused.
	ParentID string `json:"parent_dispatch_id,omitzero"`
}

func (c *checker) actor(a Actor) {
	c.optionalID("session_id", a.SessionID)
	c.optionalID("parent_dispatch_id", a.ParentID)
}

// StepGraph is the steps that the main agent asks for.
type StepGraph struct {
	// Nodes must have a builder. What else the mode needs is added.
	Nodes []StepSpec `json:"nodes"`
}

// GovernedCreateParams starts the one task that an operation's consent allows. No
// step runs until the user has confirmed the requirement: see [GovernedTask.Consent].
// Repeating it returns the same task.
type GovernedCreateParams struct {
	OperationID string `json:"operation_id"`
	Name        string `json:"name,omitzero"`
	// Mode, if given, must be the one that was consented to.
	Mode        Mode        `json:"mode,omitzero"`
	Requirement Requirement `json:"requirement"`
	// Contract is needed where the project says so, and by builders that work side by side.
	Contract *Contract `json:"contract,omitzero"`
	Plan     StepGraph `json:"plan"`
	// Agent is the name of an agent on the operation's node. By default each step goes
	// to the first one there that can fill its role.
	Agent string `json:"agent,omitzero"`
	// StepSeconds limits each attempt of a step. The default is [DefaultStepSeconds].
	StepSeconds int `json:"step_seconds,omitzero"`
	// ProjectFile, if given, is project.json as it is now. It must be what the user agreed to.
	ProjectFile []byte `json:"project_file,omitzero"`
	Actor
}

// Validate reports the first bad field. The store checks the graph and the frozen inputs.
func (p GovernedCreateParams) Validate() error {
	var c checker
	c.id("operation_id", p.OperationID)
	c.optionalID("name", p.Name)
	emptyOrOneOf(&c, "mode", p.Mode, StandardTask, HighRiskTask)
	c.optionalID("agent", p.Agent)
	c.that(len(p.ProjectFile) <= MaxProjectFileBytes, "project_file", "is larger than %d bytes", MaxProjectFileBytes)
	c.between("step_seconds", p.StepSeconds, 0, MaxStepSeconds)
	c.actor(p.Actor)
	c.atMost("plan.nodes", len(p.Plan.Nodes), MaxGovernedSteps)
	for i := 0; i < len(p.Plan.Nodes) && c.err == nil; i++ {
		c.stepSpec(fmt.Sprintf("plan.nodes.%d.", i), p.Plan.Nodes[i])
	}
	return c.err
}

func (c *checker) stepSpec(at string, s StepSpec) {
	c.optionalID(at+"id", s.ID)
	c.length(at+"objective", s.Objective, MaxObjectiveChars)
	if s.Role != "" && !slices.Contains(StepRoles(), s.Role) {
		c.add(&Error{Code: ErrInvalid, Field: at + "role", Message: fmt.Sprintf("GAC_NODE_ROLE_UNKNOWN: %srole must be one of %v", at, AskableRoles())})
	}
	c.optionalID(at+"agent", s.Agent)
	c.atMost(at+"write_scope", len(s.WriteScope), MaxStepListEntries)
	for _, list := range []struct {
		field   string
		entries []string
	}{
		{"depends_on", s.DependsOn}, {"resources", s.Resources}, {"covers", s.Covers},
		{"required_capabilities", s.RequiredCapabilities}, {"expected_artifacts", s.ExpectedArtifacts},
	} {
		c.atMost(at+list.field, len(list.entries), MaxStepListEntries)
		for i := 0; i < len(list.entries) && c.err == nil; i++ {
			c.id(at+list.field, list.entries[i])
		}
	}
}

// GovernedGetParams reads one task.
type GovernedGetParams struct {
	ID string `json:"-" path:"id"`
	// WaitMS holds the answer until the task has ended or its Version is above
	// AfterVersion, for at most this long.
	AfterVersion int64 `json:"-" query:"after_version"`
	WaitMS       int   `json:"-" query:"wait_ms"`
}

// Validate reports the first bad field.
func (p GovernedGetParams) Validate() error {
	var c checker
	c.id("id", p.ID)
	notNegative(&c, "after_version", p.AfterVersion)
	c.wait(p.WaitMS)
	return c.err
}

// GovernedListParams lists the caller's tasks, newest first, 100 to a page and at most
// 200. They lack their contract, design, plan, verification and review.
type GovernedListParams struct {
	Status    GovernedStatus `json:"-" query:"status"`
	NodeID    string         `json:"-" query:"node"`
	Root      string         `json:"-" query:"root"`
	SessionID string         `json:"-" query:"session_id"`
	Page
}

// Validate reports the first bad field.
func (p GovernedListParams) Validate() error {
	var c checker
	emptyOrOneOf(&c, "status", p.Status, GovernedStatuses()...)
	c.optionalID("node", p.NodeID)
	c.optionalRoot(p.Root)
	c.optionalID("session_id", p.SessionID)
	return c.err
}

// GovernedList is one page of governed tasks.
type GovernedList struct {
	Tasks      []GovernedTask `json:"tasks"`
	NextCursor Optional       `json:"next_cursor"`
}

// GovernedReviseParams replaces one frozen input. All that rests on the old one is
// cancelled or void, and is done again. The same content again changes nothing.
type GovernedReviseParams struct {
	ID string `json:"-" path:"id"`
	// Requirement needs the user's confirmation again.
	Requirement *Requirement `json:"requirement,omitzero"`
	Contract    *Contract    `json:"contract,omitzero"`
	// Plan has the verification designer write a new plan, for Reason. No caller writes one.
	Plan bool `json:"plan,omitzero"`
	// Reason is passed on to the steps that run again. Plan requires it.
	Reason string `json:"reason,omitzero"`
	Actor
}

// Validate reports the first bad field.
func (p GovernedReviseParams) Validate() error {
	var c checker
	c.id("id", p.ID)
	c.that(p.Requirement != nil || p.Contract != nil || p.Plan, "requirement", "is required, unless contract or plan is given")
	c.length("reason", p.Reason, MaxGovernedReasonChars)
	if p.Plan {
		c.text("reason", p.Reason, MaxGovernedReasonChars)
	}
	c.actor(p.Actor)
	return c.err
}

// DesignAction is what the main agent makes of a design.
type DesignAction string

// The values of [DesignAction].
const (
	ApproveDesign  DesignAction = "approve"
	ReviseDesign   DesignAction = "revise"   // the designers start again, and are given the reason
	EscalateDesign DesignAction = "escalate" // it waits while the main agent asks the user
)

// GovernedDesignParams decides on one version of the design. Any other than the
// current one is [ErrConflict].
type GovernedDesignParams struct {
	ID       string       `json:"-" path:"id"`
	DesignID string       `json:"design_id"`
	Action   DesignAction `json:"action"`
	Reason   string       `json:"reason"`
	Actor
}

// Validate reports the first bad field.
func (p GovernedDesignParams) Validate() error {
	var c checker
	c.id("id", p.ID)
	c.id("design_id", p.DesignID)
	oneOf(&c, "action", p.Action, ApproveDesign, ReviseDesign, EscalateDesign)
	c.text("reason", p.Reason, MaxGovernedReasonChars)
	c.actor(p.Actor)
	return c.err
}

// GovernedReopenParams has a step done again, with all that rests on it.
type GovernedReopenParams struct {
	ID     string `json:"-" path:"id"`
	StepID string `json:"node_id"`
	// Reason is passed on to the step's agent.
	Reason string `json:"reason"`
	Actor
}

// Validate reports the first bad field.
func (p GovernedReopenParams) Validate() error {
	var c checker
	c.id("id", p.ID)
	c.id("node_id", p.StepID)
	c.text("reason", p.Reason, MaxGovernedReasonChars)
	c.actor(p.Actor)
	return c.err
}

// GovernedCompleteParams closes a task that has no blockers, and is [ErrConflict]
// otherwise. The task is in progress while its node publishes the branch, and then
// completed, with a merge proposal. Repeating it changes nothing.
type GovernedCompleteParams struct {
	ID string `json:"-" path:"id"`
	// WaitMS holds the answer until publishing has ended, for at most this long.
	WaitMS int `json:"wait_ms,omitzero"`
	Actor
}

// Validate reports the first bad field.
func (p GovernedCompleteParams) Validate() error {
	var c checker
	c.id("id", p.ID)
	c.wait(p.WaitMS)
	c.actor(p.Actor)
	return c.err
}

// GovernedCancelParams ends a task, stops its steps, and frees its leases and its
// session. Any session of its owner may. Repeating it changes nothing.
type GovernedCancelParams struct {
	ID     string `json:"-" path:"id"`
	Reason string `json:"reason,omitzero"` // default "cancelled by caller"
	Actor
}

// Validate reports the first bad field.
func (p GovernedCancelParams) Validate() error {
	var c checker
	c.id("id", p.ID)
	c.length("reason", p.Reason, MaxGovernedReasonChars)
	c.actor(p.Actor)
	return c.err
}
