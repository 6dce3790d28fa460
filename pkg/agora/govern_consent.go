package agora

import "strings"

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
		c.text("path", p.Path, MaxPathChars)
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
	// Decided keeps those that were allowed or denied.
	Decided bool `json:"-" query:"decided"`
	Page
}

// Validate reports the first bad field.
func (p ConsentListParams) Validate() error {
	var c checker
	emptyOrOneOf(&c, "status", p.Status, AskOpen, AskAllowed, AskDenied, AskVoid)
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
type ConsentDecideParams = AskDecideParams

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
	c.text("path", p.Path, MaxPathChars)
	return c.err
}
