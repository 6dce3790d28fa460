package agora

import "fmt"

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

// ComplexityKinds returns the kinds of [Assessment.ComplexityReasons].
func ComplexityKinds() []string {
	return []string{"multiple_causes", "cross_module", "specialist_work", "context_volume"}
}

// CoreImpactKinds returns the kinds of [Assessment.CoreImpacts].
func CoreImpactKinds() []string {
	return []string{"boot_recovery", "flash_boundary", "security_access", "persistence_format", "public_contract", "project_invariant"}
}

// Validate reports the first field that is bad in any project.
func (a Assessment) Validate() error {
	var c checker
	oneOf(&c, "assessment.change_kind", a.ChangeKind, "read_only", "comment", "document", "behavior")
	c.text("assessment.behavior_summary", a.BehaviorSummary, MaxReasonChars)
	c.operationPaths("assessment.target_paths", a.TargetPaths)
	c.that(len(a.TargetPaths) > 0 || a.ChangeKind == "read_only", "assessment.target_paths", "must list what will be written")
	c.grounds("assessment.complexity_reasons", a.ComplexityReasons, ComplexityKinds()...)
	c.grounds("assessment.core_impacts", a.CoreImpacts, CoreImpactKinds()...)
	c.that(len(a.CoreImpacts) == 0 || a.ChangeKind == "behavior", "assessment.core_impacts", "needs the change_kind behavior")
	return c.err
}

func (c *checker) grounds(field string, all []Ground, kinds ...string) {
	c.atMost(field, len(all), MaxGrounds)
	for i, g := range all[:min(len(all), MaxGrounds)] {
		at := fmt.Sprintf("%s.%d.", field, i)
		oneOf(c, at+"kind", g.Kind, kinds...)
		c.text(at+"basis", g.Basis, MaxReasonChars)
		c.optionalID(at+"invariant_id", g.InvariantID)
	}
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
