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
	// Deciders is set while it waits for a person.
	Deciders *Deciders `json:"deciders,omitzero"`
	// NextCursor is set on the last task of a page that has another after it.
	NextCursor string `json:"next_cursor,omitzero"`
}

// Deciders says who may decide at a task's gate. Unless it says less, that is anyone
// who is signed in.
type Deciders struct {
	AdminsOnly bool `json:"admins_only"`
	// People, if there are any, are the only ones besides the admins.
	People []string `json:"people"`
	// Caller reports whether whoever read the task is among them. No token is.
	Caller bool `json:"caller"`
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
