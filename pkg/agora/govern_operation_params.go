package agora

import (
	"context"
	"fmt"
	"strings"
	"time"
)

// OperationService is the part of [Service] for modes, consent, leases and their audit trail.
type OperationService interface {
	// OperationBegin ends the session's operation, if it has one, and opens the next.
	// While that one's task is open it is [ErrConflict].
	OperationBegin(context.Context, OperationBeginParams) (Operation, error)
	OperationAssess(context.Context, OperationAssessParams) (Operation, error)
	OperationGet(context.Context, OperationGetParams) (Operation, error)
	OperationEnd(context.Context, OperationEndParams) (Operation, error)
	OperationLease(context.Context, OperationLeaseParams) (Operation, error)
	OperationWitness(context.Context, OperationWitnessParams) (Witness, error)

	ConsentRequest(context.Context, ConsentRequestParams) (Consent, error)
	ConsentGet(context.Context, ConsentGetParams) (Consent, error)
	ConsentList(context.Context, ConsentListParams) (ConsentList, error)
	ConsentDecide(context.Context, ConsentDecideParams) (Consent, error)
	ExemptionSpend(context.Context, ExemptionSpendParams) (Consent, error)

	LeaseList(context.Context, LeaseListParams) (LeaseList, error)
	GovernAuditList(context.Context, GovernAuditListParams) (GovernAuditList, error)
}

// Limits on operations.
const (
	MaxProjectFileBytes = 1 << 20
	MaxOperationPaths   = 1000 // in a witness's report
	MaxTargetPaths      = 256  // in an assessment, and resources in a lease
	MaxGrounds          = 50
	// DirectLease is how long a direct edit keeps others from its paths, unless it is taken again.
	DirectLease = 15 * time.Minute
)

// MainAgent says where the agent that has an [Operation] works.
type MainAgent struct {
	Checkout
	// SessionID has at most one operation at a time in a checkout. Without one,
	// operations stand side by side and are found by id.
	SessionID string `json:"session_id,omitzero"`
	// ProjectFile is the bytes of project.json as it is now.
	ProjectFile []byte `json:"project_file,omitzero"`
	// ParentID is the dispatch that the agent is working on, if any. The agent of a
	// governed step, or of work that one sent, is refused.
	ParentID string `json:"parent_dispatch_id,omitzero"`
}

// mainAgent checks a, of which all is optional if an operation is named.
func (c *checker) mainAgent(a MainAgent, operationID string) {
	c.optionalID("operation_id", operationID)
	if operationID == "" || a.Checkout != (Checkout{}) {
		c.id("node_id", a.NodeID)
		c.absolutePath("root", a.Root)
	}
	c.that(operationID != "" || len(a.ProjectFile) > 0, "project_file", "is required; `agora govern init` writes one")
	c.that(len(a.ProjectFile) <= MaxProjectFileBytes, "project_file", "is larger than %d bytes", MaxProjectFileBytes)
	c.optionalID("session_id", a.SessionID)
	c.optionalID("parent_dispatch_id", a.ParentID)
}

func (c *checker) operationPaths(field string, paths []string) {
	c.that(len(paths) <= MaxTargetPaths, field, "has more than %d entries", MaxTargetPaths)
	for i, path := range paths[:min(len(paths), MaxTargetPaths)] {
		c.text(fmt.Sprintf("%s.%d", field, i), path, MaxMergePathChars)
	}
}

// OperationBeginParams opens an operation that has no assessment yet.
type OperationBeginParams struct {
	MainAgent
	Reason string `json:"reason,omitzero"`
}

// Validate reports the first bad field.
func (p OperationBeginParams) Validate() error {
	var c checker
	c.mainAgent(p.MainAgent, "")
	c.length("reason", p.Reason, MaxReasonChars)
	return c.err
}

// OperationAssessParams gives an operation its assessment, from which the mode
// follows. The same assessment of the same project file changes nothing but renews
// the lease; any other voids the consent. A direct edit takes a [Lease] on its
// paths, or is [ErrConflict], naming the holder, with nothing changed.
type OperationAssessParams struct {
	// OperationID may be left out for the session's operation, which is begun if there is none.
	OperationID string `json:"operation_id,omitzero"`
	MainAgent
	Assessment Assessment `json:"assessment"`
}

// Validate reports the first bad field.
func (p OperationAssessParams) Validate() error {
	var c checker
	c.mainAgent(p.MainAgent, p.OperationID)
	if err := p.Assessment.Validate(); err != nil {
		bad := Public(err)
		c.add(&Error{Code: ErrInvalid, Field: bad.Field, Message: "GAC_ASSESSMENT_INVALID: " + bad.Message})
	}
	return c.err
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
	c.that(len(all) <= MaxGrounds, field, "has more than %d entries", MaxGrounds)
	for i, g := range all[:min(len(all), MaxGrounds)] {
		at := fmt.Sprintf("%s.%d.", field, i)
		oneOf(c, at+"kind", g.Kind, kinds...)
		c.text(at+"basis", g.Basis, MaxReasonChars)
		c.optionalID(at+"invariant_id", g.InvariantID)
	}
}

// OperationGetParams finds an operation by its id, or else the newest of the
// caller's session, which may have ended. With none it is [ErrNotFound].
type OperationGetParams struct {
	ID        string `json:"-" query:"operation_id"`
	SessionID string `json:"-" query:"session_id"`
	// NodeID and Root narrow the search of a session to one checkout.
	NodeID string `json:"-" query:"node_id"`
	Root   string `json:"-" query:"root"`
	// WaitMS holds the answer, for at most this long, until the operation found has a
	// version above AfterVersion or has ended.
	AfterVersion int64 `json:"-" query:"after_version"`
	WaitMS       int   `json:"-" query:"wait_ms"`
}

// Validate reports the first bad field.
func (p OperationGetParams) Validate() error {
	var c checker
	c.that(p.ID != "" || p.SessionID != "", "operation_id", "or session_id is required")
	c.optionalID("operation_id", p.ID)
	c.optionalID("session_id", p.SessionID)
	c.checkoutFilter(p.NodeID, p.Root)
	c.wait(p.WaitMS)
	return c.err
}

func (c *checker) checkoutFilter(nodeID, root string) {
	c.optionalID("node_id", nodeID)
	if root != "" {
		c.absolutePath("root", root)
	}
}

// OperationEndParams ends an operation, frees its lease and voids its unused
// consents. It is for the owner or an admin, and may be repeated. While the
// operation's task is open it is [ErrConflict].
type OperationEndParams struct {
	ID string `json:"-" path:"id"`
	// SessionID, if set, must be the operation's.
	SessionID string `json:"session_id,omitzero"`
	Reason    string `json:"reason,omitzero"`
}

// Validate reports the first bad field.
func (p OperationEndParams) Validate() error {
	var c checker
	c.id("id", p.ID)
	c.optionalID("session_id", p.SessionID)
	c.length("reason", p.Reason, MaxReasonChars)
	return c.err
}

// OperationLeaseParams takes a direct edit's lease on its assessed paths for another
// [DirectLease], or gives it up, as at the end of a turn. A conflict is
// [ErrConflict], naming the holder.
type OperationLeaseParams struct {
	ID      string `json:"-" path:"id"`
	Release bool   `json:"release,omitzero"`
	// Resources add exclusive names to the lease.
	Resources []string `json:"resources,omitempty"`
}

// Validate reports the first bad field.
func (p OperationLeaseParams) Validate() error {
	var c checker
	c.id("id", p.ID)
	c.operationPaths("resources", p.Resources)
	return c.err
}

// OperationWitnessParams reports what a turn changed in the checkout, by any means.
type OperationWitnessParams struct {
	ID string `json:"-" path:"id"`
	// Coverage is unknown unless it is given, so an empty report never means no change.
	Coverage WitnessCoverage `json:"coverage,omitzero"`
	// ChangedPaths are relative to the root, or absolute. Of more than
	// [MaxOperationPaths], send that many as partial.
	ChangedPaths []string `json:"changed_paths,omitempty"`
	// Note says why the coverage is not complete.
	Note string `json:"note,omitzero"`
}

// Validate reports the first bad field.
func (p OperationWitnessParams) Validate() error {
	var c checker
	c.id("id", p.ID)
	if p.Coverage != "" {
		oneOf(&c, "coverage", p.Coverage, WitnessComplete, WitnessPartial, WitnessUnknown)
	}
	// No name is refused, or one odd file would hide the rest.
	c.that(len(p.ChangedPaths) <= MaxOperationPaths, "changed_paths", "has more than %d entries", MaxOperationPaths)
	c.length("note", p.Note, MaxReasonChars)
	return c.err
}

// WitnessCoverage says how much of a turn's changes a witness saw.
type WitnessCoverage string

// The values of [WitnessCoverage].
const (
	WitnessComplete WitnessCoverage = "complete"
	WitnessPartial  WitnessCoverage = "partial"
	WitnessUnknown  WitnessCoverage = "unknown"
)

// Witness is a turn's changes, set against what its operation allowed. It blocks nothing.
type Witness struct {
	Coverage   WitnessCoverage `json:"coverage"`
	InScope    []string        `json:"in_scope"`
	OutOfScope []string        `json:"out_of_scope"`
	// HighRisk are the changed paths that are among the project's high_risk_paths.
	HighRisk []string `json:"high_risk"`
	Note     string   `json:"note,omitzero"`
	// Text tells the agent and the user. It is empty only if all was seen, and all was allowed.
	Text string `json:"text,omitzero"`
	At   Time   `json:"at"`
}

// ConsentRequestParams puts a question to the user. While the same one is open, or
// is allowed and unused, that is returned instead.
//
// Without a Path it asks for what the operation's assessment waits for, an escalation
// or a downgrade. With one it asks for an exemption, and begins an operation if the
// session has none.
type ConsentRequestParams struct {
	// OperationID may be left out for the session's operation.
	OperationID string `json:"operation_id,omitzero"`
	MainAgent
	// Path is one protected file, relative to the root. It needs a Reason.
	Path   string `json:"path,omitzero"`
	Reason string `json:"reason,omitzero"`
}

// Validate reports the first bad field.
func (p ConsentRequestParams) Validate() error {
	var c checker
	c.mainAgent(p.MainAgent, p.OperationID)
	c.length("reason", p.Reason, MaxReasonChars)
	if p.Path != "" {
		c.text("path", p.Path, MaxMergePathChars)
		c.that(strings.TrimSpace(p.Reason) != "", "reason", "is required for an exemption")
	}
	return c.err
}

// ConsentGetParams reads a consent.
type ConsentGetParams struct {
	ID string `json:"-" path:"id"`
	// WaitMS holds the answer, for at most this long, while the consent is open.
	WaitMS int `json:"-" query:"wait_ms"`
}

// Validate reports the first bad field.
func (p ConsentGetParams) Validate() error {
	var c checker
	c.id("id", p.ID)
	c.wait(p.WaitMS)
	return c.err
}

// ConsentListParams lists the caller's consents: newest first, 100 to a page and at most 200.
type ConsentListParams struct {
	Status      AskStatus `json:"-" query:"status"`
	OperationID string    `json:"-" query:"operation_id"`
	Page
}

// Validate reports the first bad field.
func (p ConsentListParams) Validate() error {
	var c checker
	if p.Status != "" {
		oneOf(&c, "status", p.Status, AskOpen, AskAllowed, AskDenied, AskVoid)
	}
	c.optionalID("operation_id", p.OperationID)
	return c.err
}

// ConsentList is a page of consents.
type ConsentList struct {
	Consents   []Consent `json:"consents"`
	NextCursor Optional  `json:"next_cursor"`
}

// ConsentDecideParams settles a consent. It needs [ScopeHuman], and for an exemption
// a user of the dashboard. One that has been settled otherwise, or is void, is [ErrConflict].
type ConsentDecideParams struct {
	ID      string  `json:"-" path:"id"`
	Verdict Verdict `json:"verdict"`
	Comment string  `json:"comment,omitzero"`
}

// Validate reports the first bad field.
func (p ConsentDecideParams) Validate() error { return AskDecideParams(p).Validate() }

// DialogUser is the person who answers a question in DSH's own dialog. Only the
// process that embeds the store can act as it.
func DialogUser() Principal { return Principal{Name: "dialog", Scopes: []Scope{ScopeHuman}} }

// ExemptionSpendParams uses up an operation's allowed exemption for a path. Without
// one it is [ErrForbidden].
type ExemptionSpendParams struct {
	OperationID string `json:"-" path:"id"`
	Path        string `json:"path"`
}

// Validate reports the first bad field.
func (p ExemptionSpendParams) Validate() error {
	var c checker
	c.id("id", p.OperationID)
	c.text("path", p.Path, MaxMergePathChars)
	return c.err
}
