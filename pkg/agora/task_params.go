package agora

import "context"

// TaskService is the part of [Service] that is about tasks. A client sees only its
// own. People see all, and decide at their gates; the rest is for the owner or an admin.
type TaskService interface {
	TaskCreate(context.Context, TaskCreateParams) (Task, error)
	TaskGet(context.Context, IDParams) (Task, error)
	TaskList(context.Context, TaskListParams) ([]Task, error)
	TaskStatus(context.Context, IDParams) (TaskStatus, error)
	TaskLog(context.Context, TaskLogParams) (TaskLog, error)

	TaskAdvance(context.Context, TaskAdvanceParams) (Task, error)
	// TaskPause refuses new work and stops the gate's clock. Work that was sent goes on.
	TaskPause(context.Context, TaskChangeParams) (Task, error)
	TaskResume(context.Context, TaskChangeParams) (Task, error)
	// TaskUnblock accepts the failures of the visit's subtasks so far.
	TaskUnblock(context.Context, TaskChangeParams) (Task, error)
	// TaskCancel also cancels the task's unfinished dispatches.
	TaskCancel(context.Context, TaskChangeParams) (Task, error)

	TaskApprove(context.Context, TaskDecideParams) (Task, error)
	TaskReject(context.Context, TaskDecideParams) (Task, error)
	TaskConfirm(context.Context, TaskConfirmParams) (Task, error)

	ParticipantList(context.Context, IDParams) ([]Participant, error)
	SessionBindingList(context.Context, IDParams) ([]SessionBinding, error)
	SessionBind(context.Context, SessionBindParams) (SessionBinding, error)
}

// Limits on a task.
const (
	MaxTaskTitleChars       = 1000
	MaxTaskDescriptionChars = 20_000
	MaxTaskObjectBytes      = 16 << 10
	MaxTaskStages           = 32
	MaxTeamMembers          = 32
	MaxQuorum               = 100
)

// TaskCreateParams makes a task, which is active in its first stage. A type that
// has no template is [ErrNotFound], unless WorkflowOverride gives the stages.
type TaskCreateParams struct {
	Title       string   `json:"title"`
	Type        string   `json:"type,omitzero"`    // default general
	Creator     string   `json:"creator,omitzero"` // default the caller's name
	Description string   `json:"description,omitzero"`
	Priority    string   `json:"priority,omitzero"` // low, normal (the default) or high
	Locale      string   `json:"locale,omitzero"`   // zh-CN (the default) or en-US
	ProjectID   Optional `json:"project_id,omitzero"`
	// IdempotencyKey makes a retry return the caller's first task. Reusing it for
	// another title, type, description, project, team or workflow is [ErrConflict].
	IdempotencyKey   Optional  `json:"idempotency_key,omitzero"`
	IMTarget         *IMTarget `json:"im_target,omitzero"`
	TeamOverride     *Team     `json:"team_override,omitzero"`
	WorkflowOverride *Workflow `json:"workflow_override,omitzero"`
	// The last three are kept and shown, and have no effect.
	SkillPolicy Object `json:"skill_policy,omitzero"`
	Authority   Object `json:"authority,omitzero"`
	Control     Object `json:"control,omitzero"`
}

// Validate reports the first bad field.
func (p TaskCreateParams) Validate() error {
	var c checker
	c.text("title", p.Title, MaxTaskTitleChars)
	c.optionalID("type", p.Type)
	c.optionalID("creator", p.Creator)
	c.length("description", p.Description, MaxTaskDescriptionChars)
	emptyOrOneOf(&c, "priority", p.Priority, "low", "normal", "high")
	emptyOrOneOf(&c, "locale", p.Locale, "zh-CN", "en-US")
	c.optionalID("project_id", string(p.ProjectID))
	c.optionalID("idempotency_key", string(p.IdempotencyKey))
	c.object("skill_policy", p.SkillPolicy, MaxTaskObjectBytes)
	c.object("authority", p.Authority, MaxTaskObjectBytes)
	c.object("control", p.Control, MaxTaskObjectBytes)
	if p.IMTarget != nil {
		c.object("im_target", ObjectOf(p.IMTarget), MaxTaskObjectBytes)
		emptyOrOneOf(&c, "im_target.visibility", p.IMTarget.Visibility, "public", "private")
	}
	if p.TeamOverride != nil {
		c.team(*p.TeamOverride)
	}
	if p.WorkflowOverride != nil {
		c.workflow(*p.WorkflowOverride)
	}
	return c.err
}

// CheckKeys refuses an unknown key in the workflow of a request whose other unknown
// keys are dropped. A misspelt gate would leave its stage open to any advance.
func (TaskCreateParams) CheckKeys(body []byte) error {
	var given struct {
		Workflow Object `json:"workflow_override,omitzero"`
	}
	if err := DecodeJSON(body, &given); err != nil {
		return err
	}
	return DecodeStrictJSON(ObjectOf(given), new(TaskCreateParams))
}

// TaskListParams lists tasks, newest first, 100 to a page and at most 200. The list
// is a bare array, so its last task carries the [Task.NextCursor].
type TaskListParams struct {
	State     TaskState `json:"-" query:"state"`
	ProjectID string    `json:"-" query:"project_id"`
	// AwaitsHuman keeps only the tasks that wait for a person's decision.
	AwaitsHuman bool `json:"-" query:"awaits_human"`
	// IDPrefix matches the start of the id, with or without "task-".
	IDPrefix string `json:"-" query:"id_prefix"`
	Page
}

// Validate reports the first bad field.
func (p TaskListParams) Validate() error {
	var c checker
	// dsh-agora clients may ask for the last three, which no task here is ever in.
	emptyOrOneOf(&c, "state", p.State, TaskActive, TaskBlocked, TaskPaused, TaskDone, TaskCancelled, "draft", "created", "orphaned")
	c.optionalID("project_id", p.ProjectID)
	c.optionalID("id_prefix", p.IDPrefix)
	return c.err
}

// TaskLogParams lists a task's flow log, or without ID the decisions made on all
// the tasks that the caller sees: newest first, 100 to a page and at most 200.
type TaskLogParams struct {
	ID string `json:"-" path:"id"`
	Page
}

// Validate reports the first bad field.
func (p TaskLogParams) Validate() error {
	var c checker
	c.optionalID("id", p.ID)
	return c.err
}

// TaskLog is one page of flow log entries.
type TaskLog struct {
	Entries    []FlowEntry `json:"entries"`
	NextCursor Optional    `json:"next_cursor"`
}

// TaskVisit names a task as its caller saw it.
type TaskVisit struct {
	ID string `json:"-" path:"id"`
	// Visit, unless 0, makes the call [ErrConflict] if the task has moved on since.
	Visit int `json:"visit,omitzero"`
}

// Validate reports the first bad field.
func (p TaskVisit) Validate() error {
	var c checker
	c.id("id", p.ID)
	notNegative(&c, "visit", p.Visit)
	return c.err
}

// TaskAdvanceParams leaves a stage whose gate needs no person. A gate that is
// shut is [ErrConflict], and one that needs a person [ErrForbidden].
type TaskAdvanceParams struct {
	TaskVisit
	// NextStageID goes to another stage than the next, but never past a human gate.
	NextStageID string `json:"next_stage_id,omitzero"`
	// CallerID is ignored: the token says who calls.
	CallerID string `json:"caller_id,omitzero"`
}

// Validate reports the first bad field.
func (p TaskAdvanceParams) Validate() error {
	c := checker{p.TaskVisit.Validate()}
	c.optionalID("next_stage_id", p.NextStageID)
	return c.err
}

// TaskChangeParams pauses, resumes, unblocks or cancels. A task that is already
// as asked is returned unchanged.
type TaskChangeParams = ReasonParams

// TaskDecideParams is a signed-in person's decision at a human gate. An approval
// advances and a rejection rewinds; at a quorum gate each is one vote.
type TaskDecideParams struct {
	TaskVisit
	// Either of these says why.
	Comment string `json:"comment,omitzero"`
	Reason  string `json:"reason,omitzero"`
	// These are ignored: the session says who decides.
	ApproverID string `json:"approver_id,omitzero"`
	RejectorID string `json:"rejector_id,omitzero"`
	ReviewerID string `json:"reviewer_id,omitzero"`
}

// Validate reports the first bad field.
func (p TaskDecideParams) Validate() error {
	c := checker{p.TaskVisit.Validate()}
	c.length("comment", p.Comment, MaxReasonChars)
	c.length("reason", p.Reason, MaxReasonChars)
	return c.err
}

// TaskConfirmParams is a signed-in person's vote at a quorum gate. It replaces
// their earlier vote of the visit.
type TaskConfirmParams struct {
	TaskVisit
	Vote    Vote   `json:"vote"`
	Comment string `json:"comment,omitzero"`
	// VoterID is ignored: the session says who votes.
	VoterID string `json:"voter_id,omitzero"`
}

// Validate reports the first bad field.
func (p TaskConfirmParams) Validate() error {
	c := checker{p.TaskVisit.Validate()}
	oneOf(&c, "vote", p.Vote, VoteApprove, VoteReject)
	c.length("comment", p.Comment, MaxReasonChars)
	return c.err
}
