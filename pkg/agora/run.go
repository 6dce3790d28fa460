package agora

// RunMode is how a run uses its agents.
type RunMode string

// The values of [RunMode].
const (
	ModeSingle  RunMode = "single"  // the best candidate works alone
	ModeFanout  RunMode = "fanout"  // several work apart, and their answers are compared
	ModeReview  RunMode = "review"  // one works, and another reviews
	ModeDebate  RunMode = "debate"  // a fanout, and a verifier if there is a conflict
	ModeCouncil RunMode = "council" // a fanout, and an arbitrator
)

// RunModes returns the values of [RunMode].
func RunModes() []RunMode {
	return []RunMode{ModeSingle, ModeFanout, ModeReview, ModeDebate, ModeCouncil}
}

// Verifies reports whether a run in this mode can have a second round.
func (m RunMode) Verifies() bool { return m == ModeReview || m == ModeDebate || m == ModeCouncil }

// RunStatus is the state of a run.
type RunStatus string

// A run is in one of the first two until it ends in one of the rest.
const (
	RunRunning         RunStatus = "running"
	RunVerifying       RunStatus = "verifying"
	RunCompleted       RunStatus = "completed"
	RunPartial         RunStatus = "partial"
	RunFailed          RunStatus = "failed"
	RunCancelled       RunStatus = "cancelled"
	RunBudgetExhausted RunStatus = "budget_exhausted"
)

// RunStatuses returns the values of [RunStatus].
func RunStatuses() []RunStatus {
	return []RunStatus{RunRunning, RunVerifying, RunCompleted, RunPartial, RunFailed, RunCancelled, RunBudgetExhausted}
}

// Terminal reports whether s is final.
func (s RunStatus) Terminal() bool { return s != RunRunning && s != RunVerifying }

// StopCode is the kind of thing that ended a run.
type StopCode string

// The values of [StopCode].
const (
	StopCompleted    StopCode = "completed"
	StopMemberFailed StopCode = "member_failed"
	StopAllFailed    StopCode = "all_failed"
	StopNoTarget     StopCode = "no_target"
	StopNoVerifier   StopCode = "no_verifier"
	StopLowGain      StopCode = "low_gain"
	StopDeadline     StopCode = "deadline"
	StopMaxTokens    StopCode = "max_tokens"
	StopMaxToolCalls StopCode = "max_tool_calls"
	StopMaxCost      StopCode = "max_cost"
	StopCancelled    StopCode = "cancelled"
	StopInternal     StopCode = "internal"
)

// Candidate is an agent that a run may use.
type Candidate struct {
	RuntimeTargetRef string `json:"runtime_target_ref"`
	// Capabilities are those that the agent must have to be used.
	Capabilities []string `json:"capabilities"`
	// Priority is added to its selection score.
	Priority int      `json:"priority"`
	RoleHint Optional `json:"role_hint"`
}

// Budget bounds a run. In a request, what is left out has its default.
type Budget struct {
	MaxAgents           int      `json:"max_agents,omitzero"`
	MaxDispatches       int      `json:"max_dispatches,omitzero"`
	MaxWallClockSeconds int      `json:"max_wall_clock_seconds,omitzero"`
	MaxTokens           *int64   `json:"max_tokens"`
	MaxToolCalls        *int64   `json:"max_tool_calls"`
	MaxCostUSD          *float64 `json:"max_cost_usd"`
	MinInformationGain  *float64 `json:"min_information_gain"`
}

// RunRequest is what a caller asks of several agents. It never changes.
type RunRequest struct {
	Prompt     string      `json:"prompt"`
	Mode       RunMode     `json:"mode"`
	Candidates []Candidate `json:"candidates"`
	// IdempotencyKey makes a retry return the caller's first run. Reusing it for
	// another request is [ErrConflict].
	IdempotencyKey Optional `json:"idempotency_key"`
	TaskID         Optional `json:"task_id"`
	// TaskType says which scorecards choose the members and learn from them.
	TaskType          string   `json:"task_type"`
	VerifierTargetRef Optional `json:"verifier_target_ref"`
	WorkspaceAlias    Optional `json:"workspace_alias,omitzero"`
	Budget            Budget   `json:"budget"`
	MemoryScopes      []string `json:"memory_scopes"`
	Metadata          Object   `json:"metadata"`
}

// Run is one question put to several agents, in at most two rounds.
type Run struct {
	ID    string `json:"id"`
	Owner string `json:"owner"`
	RunRequest
	Status RunStatus `json:"status"`
	// Usage has a field only if every member reported it. KnownUsage adds up what
	// was reported, and is what budgets trip on.
	Usage      Usage      `json:"usage"`
	KnownUsage Usage      `json:"known_usage"`
	Members    []Member   `json:"members"`
	Synthesis  *Synthesis `json:"synthesis"`
	StopCode   StopCode   `json:"stop_code,omitzero"`
	StopReason Optional   `json:"stop_reason"`
	// Version grows with each step.
	Version     int64 `json:"version"`
	DeadlineAt  Time  `json:"deadline_at"`
	CreatedAt   Time  `json:"created_at"`
	UpdatedAt   Time  `json:"updated_at"`
	CompletedAt Time  `json:"completed_at"`
}

// MemberRole is a member's part in a run.
type MemberRole string

// The first two work in round one, and the rest in round two.
const (
	RolePrimary      MemberRole = "primary"
	RoleInvestigator MemberRole = "investigator"
	RoleReviewer     MemberRole = "reviewer"
	RoleVerifier     MemberRole = "verifier"
	RoleArbitrator   MemberRole = "arbitrator"
)

// Dispatched is what a [Member] calls the status of a dispatch that is [Pending].
const Dispatched Status = "dispatched"

// Member is one dispatch of a run.
type Member struct {
	ID               string     `json:"id"`
	RunID            string     `json:"run_id"`
	DispatchID       string     `json:"dispatch_id"`
	RuntimeTargetRef string     `json:"runtime_target_ref"`
	Role             MemberRole `json:"role"`
	Round            int        `json:"round"`
	Status           Status     `json:"status"`
	Attempt          int        `json:"attempt"`
	SelectionScore   float64    `json:"selection_score"`
	SelectionReason  []string   `json:"selection_reason"`
	// FailureReason is that of its dispatch, if that failed.
	FailureReason FailureReason `json:"failure_reason,omitzero"`
	// SelfReview says that this member judges work that its own agent did.
	SelfReview            bool      `json:"self_review,omitzero"`
	ResultEnvelope        *Envelope `json:"result_envelope"`
	Error                 Optional  `json:"error"`
	Usage                 *Usage    `json:"usage"`
	ObservationRecordedAt Time      `json:"observation_recorded_at"`
	CreatedAt             Time      `json:"created_at"`
	StartedAt             Time      `json:"started_at"`
	UpdatedAt             Time      `json:"updated_at"`
	CompletedAt           Time      `json:"completed_at"`
}

// Synthesis is what the members' results come to.
type Synthesis struct {
	Answer     string     `json:"answer"`
	Agreements []string   `json:"agreements"`
	Conflicts  []Conflict `json:"conflicts"`
	// OmittedConflicts counts those that there was no room to list. Open ones are listed first.
	OmittedConflicts int `json:"omitted_conflicts,omitzero"`
	// EvidenceIDs have the form <member id>:<evidence id>.
	EvidenceIDs []string `json:"evidence_ids"`
	Verified    bool     `json:"verified"`
	// UnverifiedReason says why Verified is false.
	UnverifiedReason string    `json:"unverified_reason,omitzero"`
	InformationGain  float64   `json:"information_gain"`
	ResultEnvelope   *Envelope `json:"result_envelope"`
}

// ConflictKind is the way in which results cannot be taken at their word.
type ConflictKind string

// The values of [ConflictKind].
const (
	ClaimConflict    ConflictKind = "claim_conflict"
	UnsupportedClaim ConflictKind = "unsupported_claim"
	EnvironmentDrift ConflictKind = "environment_drift"
)

// Conflict is something that a verifier has to settle.
type Conflict struct {
	ID         string       `json:"id"`
	Kind       ConflictKind `json:"kind"`
	Key        string       `json:"key"`
	MemberIDs  []string     `json:"member_ids"`
	Statements []string     `json:"statements"`
	// Positions says who said what.
	Positions []Position `json:"positions"`
	Detail    string     `json:"detail"`
	Resolved  bool       `json:"resolved"`
	// Resolution is the verifier's supported claim that settled it.
	Resolution string `json:"resolution,omitzero"`
}

// Position is one member's side of a [Conflict].
type Position struct {
	MemberID    string   `json:"member_id"`
	Statement   string   `json:"statement"`
	EvidenceIDs []string `json:"evidence_ids"`
}
