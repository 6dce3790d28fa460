package agora

import (
	"context"
	"fmt"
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
	c.atMost(field, len(paths), MaxTargetPaths)
	for i, path := range paths[:min(len(paths), MaxTargetPaths)] {
		c.text(fmt.Sprintf("%s.%d", field, i), path, MaxPathChars)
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
	c.optionalRoot(root)
}

func (c *checker) optionalRoot(root string) {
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
