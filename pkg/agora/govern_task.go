package agora

// Criterion is one acceptance criterion.
type Criterion struct {
	ID   string `json:"id"`
	Text string `json:"text"`
}

// Requirement is what a task must achieve. Like every frozen input, its ID is
// the SHA-256 of its content.
type Requirement struct {
	ID       string      `json:"id,omitzero"`
	Text     string      `json:"text"`
	Criteria []Criterion `json:"criteria"`
}

// Contract is the interface that product and tests are both written against.
type Contract struct {
	ID         string              `json:"id,omitzero"`
	Name       string              `json:"name"`
	Operations []ContractOperation `json:"operations"`
	NonGoals   []string            `json:"non_goals,omitempty"`
	Covers     []string            `json:"covers,omitempty"`
}

// ContractOperation is one part of a [Contract].
type ContractOperation struct {
	Name      string   `json:"name"`
	Signature string   `json:"signature"`
	Behavior  string   `json:"behavior"`
	Errors    []string `json:"errors,omitempty"`
	Covers    []string `json:"covers,omitempty"`
}

// DesignPart is one of software_architecture, software_detail, test_architecture
// and test_detail.
type DesignPart struct {
	Artifact         string      `json:"artifact"`
	Content          string      `json:"content"`
	Traceability     []Trace     `json:"traceability"`
	UnresolvedIssues []OpenIssue `json:"unresolved_issues,omitempty"`
	// Author is the dispatch that wrote it. The store sets it.
	Author string `json:"author,omitzero"`
}

// Trace says where a design meets a criterion.
type Trace struct {
	Criteria string `json:"criteria"`
	Where    string `json:"where"`
}

// OpenIssue is something that a design leaves open.
type OpenIssue struct {
	Issue  string `json:"issue"`
	Reason string `json:"reason"`
}

// Design is the four parts together.
type Design struct {
	ID    string       `json:"id"`
	Parts []DesignPart `json:"parts"`
	// Inconsistencies keep it from being approved.
	Inconsistencies []string        `json:"inconsistencies,omitempty"`
	Decision        *DesignDecision `json:"decision"`
}

// DesignDecision is the main agent's word on one version of a [Design].
type DesignDecision struct {
	DesignID  string `json:"design_id"`
	Decision  string `json:"decision"`
	Reason    string `json:"reason"`
	DecidedBy string `json:"decided_by"`
	DecidedAt Time   `json:"decided_at"`
}

// The values of [DesignDecision.Decision].
const (
	DesignApproved          = "approved"
	DesignRevisionRequested = "revision_requested"
	DesignEscalated         = "escalated"
)

// Plan is the cases that decide whether a task is done.
type Plan struct {
	ID    string `json:"id,omitzero"`
	Cases []Case `json:"cases"`
}

// Verification is what Agora ran on one tree, and what the verifier made of it.
type Verification struct {
	Tree        string    `json:"tree"`
	PlanID      string    `json:"plan_id"`
	Environment string    `json:"environment"`
	Runs        []CaseRun `json:"runs"`
	// Reused says that an earlier run had the same tree, plan and environment.
	Reused bool `json:"reused,omitzero"`
	// Findings is nil until the verifier has reported.
	Findings *Findings `json:"findings"`
}

// Findings is a verifier's or a reviewer's report on one tree. It can block a
// task, but cannot pass a case.
type Findings struct {
	Summary        string   `json:"summary"`
	BlockingIssues []string `json:"blocking_issues"`
	// Failures is the verifier's class for each failed case, by its id.
	Failures map[string]string `json:"failures,omitempty"`
	// Quality is the reviewer's sentence on each point of engineering_quality.
	Quality map[string]string `json:"engineering_quality,omitempty"`
	// The store sets the rest.
	Tree   string `json:"tree,omitzero"`
	PlanID string `json:"plan_id,omitzero"`
	Author string `json:"author,omitzero"`
}

// Coverage is one row of the table of criteria and their evidence.
type Coverage struct {
	Criterion
	Cases []CaseVerdict `json:"cases"`
	Met   bool          `json:"met"`
	// Gap says why it is not met.
	Gap string `json:"gap,omitzero"`
}

// CaseVerdict says whether a case's evidence counts.
type CaseVerdict struct {
	CaseID string `json:"case_id"`
	Passed bool   `json:"passed"`
	Reason string `json:"reason,omitzero"`
}

// StepStatus is the state of a [TaskStep].
type StepStatus string

// The values of [StepStatus].
const (
	StepPending   StepStatus = "pending"
	StepRunning   StepStatus = "in_progress"
	StepCompleted StepStatus = "completed"
	StepFailed    StepStatus = "failed"
	StepBlocked   StepStatus = "blocked"
)

// StepSpec is a step as the main agent asks for it.
type StepSpec struct {
	ID                   string   `json:"id"`
	Objective            string   `json:"objective"`
	Role                 StepRole `json:"role,omitzero"`
	WriteScope           []string `json:"write_scope"`
	DependsOn            []string `json:"depends_on,omitempty"`
	Resources            []string `json:"resources,omitempty"` // exclusive, by name
	Covers               []string `json:"covers,omitempty"`
	RequiredCapabilities []string `json:"required_capabilities,omitempty"`
	ExpectedArtifacts    []string `json:"expected_artifacts,omitempty"`
	// Agent is the agent on the task's node that does it. The default is the task's.
	Agent string `json:"agent,omitzero"`
}

// TaskStep is one step of a [GovernedTask], as it stands.
type TaskStep struct {
	StepSpec
	Status StepStatus `json:"status"`
	// Waiting says why a pending step has not started.
	Waiting string `json:"waiting,omitzero"`
	Attempt int    `json:"attempt"`
	// DispatchID is that of the newest attempt. No other dispatch's result counts.
	DispatchID   string   `json:"dispatch_id,omitzero"`
	Model        string   `json:"model,omitzero"`
	Summary      string   `json:"summary,omitzero"`
	Error        string   `json:"error,omitzero"`
	Commit       string   `json:"commit,omitzero"`
	ChangedPaths []string `json:"changed_paths,omitempty"`
	MainChanges  []string `json:"main_changes,omitempty"`
}

// GovernedStatus is the state of a [GovernedTask].
type GovernedStatus string

// A task runs until a decision is due. The last two are final.
const (
	GovernedRunning   GovernedStatus = "in_progress"
	GovernedDeciding  GovernedStatus = "decision_due"
	GovernedCompleted GovernedStatus = "completed"
	GovernedCancelled GovernedStatus = "cancelled"
)

// GovernedStatuses returns the values of [GovernedStatus].
func GovernedStatuses() []GovernedStatus {
	return []GovernedStatus{GovernedRunning, GovernedDeciding, GovernedCompleted, GovernedCancelled}
}

// Terminal reports whether s is final.
func (s GovernedStatus) Terminal() bool { return s == GovernedCompleted || s == GovernedCancelled }

// Due is a decision that a task waits for.
type Due struct {
	Kind string `json:"kind"`
	// Text says what has happened and what can be done.
	Text    string   `json:"text"`
	StepIDs []string `json:"node_ids,omitempty"`
}

// The values of [Due.Kind].
const (
	DueRequirement = "requirement" // the user's to decide
	DueDesign      = "design"
	DueRepair      = "repair"
	DueComplete    = "complete"
)

// GovernedTask is a change that is designed, built, verified and reviewed in steps.
type GovernedTask struct {
	ID string `json:"task_id"`
	// Name is what the main agent called it, and finds it too.
	Name        string `json:"name,omitzero"`
	OperationID string `json:"operation_id"`
	Owner       string `json:"owner"`
	SessionID   string `json:"session_id,omitzero"`
	Checkout
	ProjectID string         `json:"project_id"`
	Mode      Mode           `json:"mode"`
	Status    GovernedStatus `json:"status"`
	Due       *Due           `json:"due"`
	// Blockers say what keeps it from being completed.
	Blockers []string   `json:"blockers"`
	Steps    []TaskStep `json:"nodes"`

	// Consent is the user's confirmation of the requirement. No step runs without it.
	Consent *Consent `json:"consent"`
	// Notices are things that the main agent should tell the user, such as that the
	// work touched a high-risk path.
	Notices []string `json:"notices,omitempty"`

	Requirement  Requirement   `json:"requirement"`
	Contract     *Contract     `json:"contract"`
	Design       *Design       `json:"design"`
	Plan         *Plan         `json:"plan"`
	Verification *Verification `json:"verification"`
	Review       *Findings     `json:"review"`
	Coverage     []Coverage    `json:"coverage"`

	Base       string `json:"base,omitzero"`
	Branch     string `json:"branch,omitzero"`
	ProposalID string `json:"proposal_id,omitzero"`
	// ProposalURL is the page on which the merge is approved.
	ProposalURL string `json:"proposal_url,omitzero"`
	URL         string `json:"url"`
	// Version grows with each change.
	Version   int64 `json:"version"`
	CreatedAt Time  `json:"created_at"`
	UpdatedAt Time  `json:"updated_at"`
}
