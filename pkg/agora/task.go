package agora

// TaskIDPrefix starts every task id.
const TaskIDPrefix = "task-"

// TaskState is the state of a task.
type TaskState string

// A task moves between the first three until it ends in one of the rest.
const (
	TaskActive    TaskState = "active"
	TaskBlocked   TaskState = "blocked" // a subtask that its gate waits for has failed
	TaskPaused    TaskState = "paused"
	TaskDone      TaskState = "done"
	TaskCancelled TaskState = "cancelled"
)

// Terminal reports whether s is final.
func (s TaskState) Terminal() bool { return s == TaskDone || s == TaskCancelled }

// GateType is what it takes to leave a stage.
type GateType string

// The values of [GateType].
const (
	GateCommand      GateType = "command"           // an advance
	GateSubtasksDone GateType = "all_subtasks_done" // an advance, once the visit's dispatches have ended
	GateAutoTimeout  GateType = "auto_timeout"      // the passing of TimeoutSec
	GateArchonReview GateType = "archon_review"     // the approval of a signed-in admin
	GateApproval     GateType = "approval"          // the approval of a signed-in person
	GateQuorum       GateType = "quorum"            // the votes of Required signed-in people
)

// Human reports whether only people who are signed in can pass the gate.
func (g GateType) Human() bool { return g == GateArchonReview || g == GateApproval || g == GateQuorum }

// Gate is the way out of a stage.
type Gate struct {
	Type GateType `json:"type"`
	// Approver is a role, by default "reviewer". If the team gives it to people, as
	// user:<name>, only they or an admin decide an approval gate.
	Approver   string `json:"approver,omitzero"`
	Required   int    `json:"required,omitzero"`
	TimeoutSec int    `json:"timeout_sec,omitzero"`
}

// Stage is one step of a workflow.
type Stage struct {
	ID   string `json:"id"`
	Name string `json:"name,omitzero"`
	Mode string `json:"mode,omitzero"` // a label, such as "discuss" or "execute"
	// Gate is a command gate if it is left out.
	Gate Gate `json:"gate,omitzero"`
	// RejectTarget is the earlier stage that a rejection returns to. Without it
	// the stage itself is visited again.
	RejectTarget string `json:"reject_target,omitzero"`
}

// Workflow is the stages of a task, in order. It never changes.
type Workflow struct {
	Type   string  `json:"type,omitzero"`
	Stages []Stage `json:"stages"`
}

// TeamMember is who has a role in a task.
type TeamMember struct {
	Role            string `json:"role"`
	AgentID         string `json:"agentId"`
	MemberKind      string `json:"member_kind,omitzero"` // controller, citizen or craftsman
	ModelPreference string `json:"model_preference,omitzero"`
	// ParticipantID is set by the store, for every member but a craftsman.
	ParticipantID string `json:"participant_binding_id,omitzero"`
}

// Team is the members of a task. It never changes.
type Team struct {
	Members []TeamMember `json:"members"`
}

// IMTarget is the chat that a task came from.
type IMTarget struct {
	Provider        string   `json:"provider,omitzero"`
	ConversationRef string   `json:"conversation_ref,omitzero"`
	ThreadRef       string   `json:"thread_ref,omitzero"`
	Visibility      string   `json:"visibility,omitzero"` // public or private
	ParticipantRefs []string `json:"participant_refs,omitempty"`
}

// Vote is what a person says at a gate.
type Vote string

// The values of [Vote].
const (
	VoteApprove Vote = "approve"
	VoteReject  Vote = "reject"
)

// Task is work that moves through stages. Its dispatches are its subtasks.
type Task struct {
	ID string `json:"id"`
	// Owner is the [Principal.Name] of the caller that created it. Creator is only a label.
	Owner         string    `json:"owner"`
	Creator       string    `json:"creator"`
	Title         string    `json:"title"`
	Description   string    `json:"description"`
	Type          string    `json:"type"`
	Priority      string    `json:"priority"`
	Locale        string    `json:"locale"`
	ProjectID     Optional  `json:"project_id"`
	IMTarget      *IMTarget `json:"im_target"`
	ControllerRef string    `json:"controller_ref"`
	Team          Team      `json:"team"`
	Workflow      Workflow  `json:"workflow"`
	SkillPolicy   Object    `json:"skill_policy"`
	Authority     Object    `json:"authority"`
	Control       Object    `json:"control"`

	State TaskState `json:"state"`
	// CurrentStage is the stage that it is in, or ended in.
	CurrentStage string `json:"current_stage"`
	// Visit counts the entries into a stage, from 1. Subtasks, votes and decisions
	// belong to one visit.
	Visit          int  `json:"visit"`
	StageEnteredAt Time `json:"stage_entered_at"`
	// Votes are those cast at a quorum gate during this visit, by voter.
	Votes map[string]Vote `json:"votes,omitempty"`
	// DueAt is when an auto_timeout gate opens. A pause puts it off.
	DueAt    Time `json:"due_at,omitzero"`
	PausedAt Time `json:"paused_at,omitzero"`
	// ErrorDetail says why it is blocked, paused or cancelled.
	ErrorDetail Optional `json:"error_detail"`
	// Version grows with each change.
	Version   int64 `json:"version"`
	CreatedAt Time  `json:"created_at"`
	UpdatedAt Time  `json:"updated_at"`

	// URL is its page in the dashboard, where people decide.
	URL string `json:"url,omitzero"`
	// NextCursor is set on the last task of a page that has another after it.
	NextCursor string `json:"next_cursor,omitzero"`
}

// Stage returns the current stage.
func (t Task) Stage() Stage {
	for _, s := range t.Workflow.Stages {
		if s.ID == t.CurrentStage {
			return s
		}
	}
	return Stage{}
}

// AwaitsHuman reports whether t waits for a person's decision.
func (t Task) AwaitsHuman() bool { return t.State == TaskActive && t.Stage().Gate.Type.Human() }

// The values of [FlowEntry.Kind].
const (
	FlowChange   = "flow"
	FlowDecision = "decision" // a person's approval, rejection or vote
)

// FlowEntry is one thing that happened to a task.
type FlowEntry struct {
	ID        int64  `json:"id"`
	TaskID    string `json:"task_id"`
	TaskTitle string `json:"task_title,omitzero"` // of a decision
	Kind      string `json:"kind"`
	// Event is created, stage_entered, done, paused, resumed, blocked, unblocked or
	// cancelled; of a decision, approved, rejected, voted_approve or voted_reject.
	Event     string    `json:"event"`
	StageID   string    `json:"stage_id"`
	Visit     int       `json:"visit"`
	FromState TaskState `json:"from_state"`
	ToState   TaskState `json:"to_state"`
	Detail    string    `json:"detail"`
	// Actor is the name of a principal, or "system".
	Actor     string `json:"actor"`
	CreatedAt Time   `json:"created_at"`
}

// SubtaskStatus is the state of a [Subtask].
type SubtaskStatus string

// The values of [SubtaskStatus].
const (
	SubtaskInProgress SubtaskStatus = "in_progress"
	SubtaskDone       SubtaskStatus = "done"
	SubtaskFailed     SubtaskStatus = "failed"
	SubtaskCancelled  SubtaskStatus = "cancelled"
)

// Subtask is a dispatch that was made for a task. It holds neither prompt nor
// result, which only the dispatch's owner may read.
type Subtask struct {
	ID          string        `json:"id"` // of the dispatch
	TaskID      string        `json:"task_id"`
	StageID     string        `json:"stage_id"`
	Visit       int           `json:"visit"`
	Assignee    string        `json:"assignee"` // the target
	Participant Optional      `json:"participant_binding_id"`
	Status      SubtaskStatus `json:"status"`
	CreatedAt   Time          `json:"created_at"`
	DoneAt      Time          `json:"done_at"`
}

// TaskProgress says that a subtask has ended.
type TaskProgress struct {
	ID        int64  `json:"id"`
	TaskID    string `json:"task_id"`
	Kind      string `json:"kind"`
	StageID   string `json:"stage_id"`
	SubtaskID string `json:"subtask_id"`
	Content   string `json:"content"`
	Actor     string `json:"actor"`
	CreatedAt Time   `json:"created_at"`
}

// TaskStatusItems is how many of the newest log entries and subtasks a [TaskStatus] has.
const TaskStatusItems = 200

// TaskStatus is a task with its history, oldest first.
type TaskStatus struct {
	Task        Task           `json:"task"`
	FlowLog     []FlowEntry    `json:"flow_log"`
	ProgressLog []TaskProgress `json:"progress_log"`
	Subtasks    []Subtask      `json:"subtasks"`
	// Participants and SessionBindings spare a reader two more requests.
	Participants    []Participant    `json:"participants"`
	SessionBindings []SessionBinding `json:"session_bindings"`
}

// Participant is a member of a task's team who can have an agent session.
type Participant struct {
	ID              string   `json:"id"`
	TaskID          string   `json:"task_id"`
	AgentRef        string   `json:"agent_ref"`
	RuntimeProvider Optional `json:"runtime_provider"`
	TaskRole        string   `json:"task_role"`
	Source          string   `json:"source"`
	// JoinStatus is pending until it has a session, then joined, and left once that is closed.
	JoinStatus string `json:"join_status"`
	CreatedAt  Time   `json:"created_at"`
	JoinedAt   Time   `json:"joined_at"`
	LeftAt     Time   `json:"left_at"`
}

// BoundSession is an agent session, as the caller who binds it describes it.
type BoundSession struct {
	RuntimeProvider   string `json:"runtime_provider"`
	RuntimeSessionRef string `json:"runtime_session_ref"`
	// RuntimeActorRef is the target that has the session.
	RuntimeActorRef        Optional `json:"runtime_actor_ref"`
	ContinuityRef          Optional `json:"continuity_ref"`
	PresenceState          string   `json:"presence_state,omitzero"` // active (the default), idle or closed
	BindingReason          string   `json:"binding_reason"`
	DesiredRuntimePresence Optional `json:"desired_runtime_presence"` // attached or detached
	LastSeenAt             Time     `json:"last_seen_at"`
}

// SessionBinding is the one session of a participant.
type SessionBinding struct {
	ID            string `json:"id"`
	ParticipantID string `json:"participant_binding_id"`
	BoundSession
	CreatedAt Time `json:"created_at"`
	UpdatedAt Time `json:"updated_at"`
	ClosedAt  Time `json:"closed_at"`
}
