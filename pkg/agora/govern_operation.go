package agora

// Mode is how much process a change needs.
type Mode string

// The values of [Mode]. The last two need the user's consent.
const (
	ReadOnly     Mode = "read_only"
	DirectEdit   Mode = "direct_edit"
	StandardTask Mode = "standard_task"
	HighRiskTask Mode = "high_risk_task"
)

// NeedsTask reports whether work in mode m is done by a [GovernedTask].
func (m Mode) NeedsTask() bool { return m == StandardTask || m == HighRiskTask }

// Checkout is a governed project's folder on a node.
type Checkout struct {
	NodeID string `json:"node_id"`
	// Root is absolute, with links resolved. The node works there only if it is
	// one of its workspaces.
	Root string `json:"root"`
}

// Ground is one reason in an [Assessment].
type Ground struct {
	Kind        string `json:"kind"`
	Basis       string `json:"basis"`
	InvariantID string `json:"invariant_id,omitzero"`
}

// Assessment is the main agent's account of a change. The mode follows from it.
type Assessment struct {
	ChangeKind        string   `json:"change_kind"` // read_only, comment, document or behavior
	BehaviorSummary   string   `json:"behavior_summary"`
	TargetPaths       []string `json:"target_paths"`
	ComplexityReasons []Ground `json:"complexity_reasons,omitempty"`
	CoreImpacts       []Ground `json:"core_impacts,omitempty"`
}

// OperationStatus is the state of an [Operation].
type OperationStatus string

// The values of [OperationStatus].
const (
	OperationDirect   OperationStatus = "active_direct"
	OperationPending  OperationStatus = "upgrade_pending"
	OperationRejected OperationStatus = "upgrade_rejected"
	OperationStandard OperationStatus = "active_standard"
	OperationHighRisk OperationStatus = "active_high_risk"
	OperationEnded    OperationStatus = "ended"
)

// Operation is one goal of one main agent in one project.
type Operation struct {
	ID    string `json:"operation_id"`
	Owner string `json:"owner"`
	Checkout
	// SessionID is the main agent's session, where it has one.
	SessionID string `json:"session_id,omitzero"`
	ProjectID string `json:"project_id"`
	// ProjectHash is the SHA-256 of project.json when it was assessed. Consent pins it.
	ProjectHash string          `json:"project_hash"`
	Reason      string          `json:"reason,omitzero"`
	Status      OperationStatus `json:"operation_status"`
	// Mode is what may be done now, which is read_only while consent is pending or
	// refused, and after the end. SuggestedMode is what the assessment comes to.
	Mode          Mode        `json:"mode"`
	SuggestedMode Mode        `json:"suggested_mode"`
	Revision      int         `json:"revision"`
	Assessment    *Assessment `json:"assessment"`
	AssessmentRef string      `json:"assessment_ref,omitzero"`
	// Consent is the newest that was asked for this assessment.
	Consent *Consent `json:"consent"`
	// EndedIn is the mode that it had when it ended.
	EndedIn Mode `json:"ended_in,omitzero"`
	// HighRiskPaths are the assessed paths that touch the project's high_risk_paths.
	// They do not change the mode.
	HighRiskPaths []string `json:"high_risk_paths,omitempty"`
	// Lease is what a direct edit holds, if anything. Mind its ExpiresAt.
	Lease *Lease `json:"lease"`
	// Witness is the newest report of a turn's changes.
	Witness *Witness `json:"witness"`
	// TaskID names the one task that the consent has been used for. The operation is
	// locked while that is open, and ends with it.
	TaskID string `json:"task_id,omitzero"`
	// Version grows with each change.
	Version   int64 `json:"version"`
	CreatedAt Time  `json:"created_at"`
	UpdatedAt Time  `json:"updated_at"`
}

// ConsentKind says what a [Consent] lets happen.
type ConsentKind string

// The values of [ConsentKind].
const (
	ConsentEscalation  ConsentKind = "escalation"  // a task, within the assessed paths
	ConsentDowngrade   ConsentKind = "downgrade"   // a lower mode than was assessed before
	ConsentRequirement ConsentKind = "requirement" // a task's requirement is what the user wants
	ConsentExemption   ConsentKind = "exemption"   // one write to one protected path
)

// Consent is something that only the user can agree to. Deciding it needs [ScopeHuman].
type Consent struct {
	ID          string      `json:"id"`
	Kind        ConsentKind `json:"kind"`
	OperationID string      `json:"operation_id,omitzero"`
	TaskID      string      `json:"task_id,omitzero"` // whose requirement it is
	Owner       string      `json:"owner"`
	Checkout
	// Subject is the SHA-256 of all that is agreed to. A change to that voids the consent.
	Subject string `json:"subject"`
	// Text says all that is agreed to, for a person. Agora writes it, not the agent.
	Text        string   `json:"text"`
	Mode        Mode     `json:"mode,omitzero"`
	Paths       []string `json:"paths"`
	TestCommand string   `json:"test_command,omitzero"`
	// URL is the page on which it is decided.
	URL       string    `json:"url"`
	Status    AskStatus `json:"status"` // open, allowed, denied or void
	DecidedBy string    `json:"decided_by,omitzero"`
	Comment   string    `json:"comment,omitzero"`
	CreatedAt Time      `json:"created_at"`
	DecidedAt Time      `json:"decided_at"`
	// SpentAt is when it was used for its one task or its one write.
	SpentAt Time `json:"spent_at"`
}
