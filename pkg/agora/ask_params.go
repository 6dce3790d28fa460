package agora

import "strings"

// How long an ask stays open.
const (
	DefaultAskTimeoutSeconds = 24 * 3600
	MaxAskTimeoutSeconds     = 30 * 24 * 3600
)

// AskOpenParams puts an attempt's inquiry to its caller or to a human. Repeating
// it with the same AskID returns that ask as it stands, so a worker waits by
// repeating it. Under [PolicyAllow] and [PolicyDeny] it is settled at once.
// A repeat with another Inquiry or Policy is [ErrConflict].
//
// An ask is void once its attempt loses the lease. If that attempt comes back and
// repeats it, it is asked anew, under an [Ask.ID] that the store chooses.
type AskOpenParams struct {
	Fence
	// AskID is [AskIDPrefix] and a UUID of the worker's choosing.
	AskID string `json:"ask_id"`
	Inquiry
	Policy         Policy `json:"policy,omitzero"`
	TimeoutSeconds int    `json:"timeout_seconds,omitzero"` // default DefaultAskTimeoutSeconds
	// Withdraw voids the ask, which the agent no longer waits for.
	Withdraw bool `json:"withdraw,omitzero"`
	// WaitMS holds the answer until the ask is settled, for at most this long.
	WaitMS int `json:"wait_ms,omitzero"`
}

// Validate reports the first bad field.
func (p AskOpenParams) Validate() error {
	var c checker
	c.fence(p.Fence)
	c.id("ask_id", p.AskID)
	c.that(strings.HasPrefix(p.AskID, AskIDPrefix), "ask_id", "must start with %s", AskIDPrefix)
	c.add(p.Inquiry.Validate())
	c.add(CheckPolicy("policy", p.Policy))
	c.between("timeout_seconds", p.TimeoutSeconds, 0, MaxAskTimeoutSeconds)
	c.wait(p.WaitMS)
	return c.err
}

// AskListParams lists the asks of the caller's dispatches, newest first.
type AskListParams struct {
	DispatchID string    `json:"-" query:"dispatch"`
	Kind       AskKind   `json:"-" query:"kind"`
	Status     AskStatus `json:"-" query:"status"`
	// RunID keeps the asks of that run's members.
	RunID string `json:"-" query:"run"`
	// Decided leaves out the open ones.
	Decided bool `json:"-" query:"decided"`
	Page
}

// Validate reports the first bad field.
func (p AskListParams) Validate() error {
	var c checker
	c.optionalID("dispatch", p.DispatchID)
	c.optionalID("run", p.RunID)
	emptyOrOneOf(&c, "kind", p.Kind, AskQuestion, AskPermission)
	emptyOrOneOf(&c, "status", p.Status, AskOpen, AskAnswered, AskAllowed, AskDenied, AskExpired, AskVoid)
	return c.err
}

// AskList is one page of asks.
type AskList struct {
	Asks       []Ask    `json:"asks"`
	NextCursor Optional `json:"next_cursor"`
}

// Verdict is a human's word on something that waits for one.
type Verdict string

// The values of [Verdict].
const (
	Allow Verdict = "allow"
	Deny  Verdict = "deny"
)

// AskDecideParams settles a tool permission. It needs [ScopeHuman]. One that has
// been settled otherwise is [ErrConflict].
type AskDecideParams struct {
	ID      string  `json:"-" path:"id"`
	Verdict Verdict `json:"verdict"`
	Comment string  `json:"comment,omitzero"`
}

// Validate reports the first bad field.
func (p AskDecideParams) Validate() error {
	var c checker
	c.id("id", p.ID)
	oneOf(&c, "verdict", p.Verdict, Allow, Deny)
	c.length("comment", p.Comment, MaxReasonChars)
	return c.err
}

// DispatchReplyParams sends a caller's words to work that is under way. They
// settle its oldest open ask that is [Ask.ForCaller]. With none, they steer a
// named dispatch whose agent has [FeatureSteer]; anything else is [ErrConflict].
type DispatchReplyParams struct {
	// ID names the dispatch. Without it, the reply goes to the open ask of the
	// caller's ContextID, never steers, and is [ErrNotFound] if there is none.
	ID        string `json:"dispatch_id,omitzero"`
	ContextID string `json:"context_id,omitzero"`
	// RuntimeTargetRef limits a ContextID to what it would mean in a new dispatch.
	RuntimeTargetRef string `json:"runtime_target_ref,omitzero"`
	// AskID, if set, makes the reply settle that ask or nothing.
	AskID string `json:"ask_id,omitzero"`
	// Text is the answer: an option's label or number, or any words. For a
	// permission it must plainly say yes or no.
	Text string `json:"text,omitzero"`
	// Answers takes the place of Text, to answer several questions one by one.
	Answers []Answer `json:"answers,omitempty"`
	// IdempotencyKey makes a retry return the first [Replied] and change nothing.
	// Without ID, the key of one of the caller's dispatches is [ErrNotFound], so
	// that a message is either a reply or new work, however often it is sent.
	IdempotencyKey string `json:"idempotency_key,omitzero"`
}

// Validate reports the first bad field.
func (p DispatchReplyParams) Validate() error {
	var c checker
	c.that(p.ID != "" || p.ContextID != "", "dispatch_id", "or context_id is required")
	c.optionalID("dispatch_id", p.ID)
	c.optionalID("context_id", p.ContextID)
	c.targetRef(p.RuntimeTargetRef)
	c.optionalID("ask_id", p.AskID)
	c.optionalID("idempotency_key", p.IdempotencyKey)
	if len(p.Answers) == 0 {
		c.text("text", p.Text, MaxPromptChars)
	} else {
		c.that(p.Text == "", "text", "cannot go with answers")
		c.that(p.Size() <= MaxAskBytes, "answers", "are larger than %d bytes together", MaxAskBytes)
	}
	return c.err
}

// Size is what p counts towards [MaxAskBytes].
func (p DispatchReplyParams) Size() int {
	n := len(p.Text)
	for _, a := range p.Answers {
		n += len(a.ID) + len(a.Text)
		for _, label := range a.Selected {
			n += len(label)
		}
	}
	return n
}

// Replied says what a reply did.
type Replied struct {
	Dispatch Dispatch `json:"dispatch"`
	// Ask is the ask that the reply settled, or nil if it steered.
	Ask *Ask `json:"ask"`
	// Event is the number of the reply's own entry in the log. Follow from there.
	Event int64 `json:"event"`
}
