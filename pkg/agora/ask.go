package agora

import (
	"fmt"
	"strings"
)

// AskIDPrefix starts every ask id.
const AskIDPrefix = "ask-"

// AskKind says what an agent waits for.
type AskKind string

// The values of [AskKind].
const (
	AskQuestion   AskKind = "question"
	AskPermission AskKind = "permission"
)

// Policy says who decides an agent's tool permissions.
type Policy string

// The operator delegates with PolicyAllow and PolicyCaller.
const (
	PolicyHuman  Policy = "human" // someone who is signed in; the default
	PolicyCaller Policy = "caller"
	PolicyAllow  Policy = "allow"
	PolicyDeny   Policy = "deny"
)

// CheckPolicy reports whether p is a policy, or empty for the default.
func CheckPolicy(field string, p Policy) error {
	var c checker
	emptyOrOneOf(&c, field, p, PolicyHuman, PolicyCaller, PolicyAllow, PolicyDeny)
	return c.err
}

// AskStatus is the state of an [Ask]. All but AskOpen are final.
type AskStatus string

// The values of [AskStatus].
const (
	AskOpen     AskStatus = "open"
	AskAnswered AskStatus = "answered"
	AskAllowed  AskStatus = "allowed"
	AskDenied   AskStatus = "denied"
	AskExpired  AskStatus = "expired" // nobody came in time, which refuses a permission
	AskVoid     AskStatus = "void"    // its attempt was lost or ended, or the agent withdrew it
)

// Question is one thing that an agent wants to know.
type Question struct {
	ID   string `json:"id"`
	Text string `json:"text"`
	// Options are labels to choose from. An answer may be other words all the same.
	Options     []string `json:"options,omitempty"`
	MultiSelect bool     `json:"multi_select,omitzero"`
}

// Answer answers the [Question] with the same ID.
type Answer struct {
	ID       string   `json:"id"`
	Selected []string `json:"selected,omitempty"`
	// Text is an answer in the caller's own words.
	Text string `json:"text,omitzero"`
}

// ToolCall is a call that may not run unless it is allowed.
type ToolCall struct {
	Tool   string `json:"tool"`
	CallID string `json:"call_id,omitzero"`
	// Title is the agent's own summary, and Reason its word on why it must ask.
	Title  string `json:"title,omitzero"`
	Reason string `json:"reason,omitzero"`
	// Input is the call's arguments, whole, as JSON. It is never cut: a call that
	// is too large to show is refused.
	Input string `json:"input"`
}

// Limits on asks and on steering.
const (
	MaxAskBytes = 1 << 20 // the text of an [Inquiry], or of a reply
	MaxOpenAsks = 32      // of one attempt at once
	MaxSteers   = 100     // of one dispatch

	maxQuestions = 50  // of one inquiry
	maxOptions   = 100 // of one question
)

// Inquiry is what an agent asks: Questions, or permission for a Call.
type Inquiry struct {
	Questions []Question `json:"questions,omitempty"`
	Call      *ToolCall  `json:"call,omitzero"`
}

// Kind returns what q asks for.
func (q Inquiry) Kind() AskKind {
	if q.Call != nil {
		return AskPermission
	}
	return AskQuestion
}

// Size is what q counts towards [MaxAskBytes].
func (q Inquiry) Size() (n int) {
	if c := q.Call; c != nil {
		n += len(c.Tool) + len(c.CallID) + len(c.Title) + len(c.Reason) + len(c.Input)
	}
	for _, question := range q.Questions {
		n += len(question.ID) + len(question.Text)
		for _, option := range question.Options {
			n += len(option)
		}
	}
	return n
}

// Validate reports the first bad field.
func (q Inquiry) Validate() error {
	var c checker
	c.that((q.Call != nil) != (len(q.Questions) > 0), "questions", "or call is required, and not both")
	if c.atMost("questions", len(q.Questions), maxQuestions); c.err != nil {
		return c.err
	}
	ids := map[string]bool{}
	for i, question := range q.Questions {
		c.that(!ids[question.ID], fmt.Sprintf("questions.%d.id", i), "is that of an earlier question")
		ids[question.ID] = true
		c.that(strings.TrimSpace(question.Text) != "", fmt.Sprintf("questions.%d.text", i), "is required")
		c.atMost(fmt.Sprintf("questions.%d.options", i), len(question.Options), maxOptions)
	}
	c.that(q.Call == nil || q.Call.Tool != "", "call.tool", "is required")
	c.that(q.Size() <= MaxAskBytes, string(q.Kind()), "is larger than %d bytes", MaxAskBytes)
	return c.err
}

// Ask is an [Inquiry] of one attempt, and what came of it.
type Ask struct {
	ID               string  `json:"id"`
	DispatchID       string  `json:"dispatch_id"`
	RuntimeTargetRef string  `json:"runtime_target_ref"`
	Owner            string  `json:"owner"`
	Attempt          int     `json:"attempt"`
	Kind             AskKind `json:"kind"`
	Inquiry
	// Policy is who decides a permission. A question is always the caller's.
	Policy Policy `json:"policy,omitzero"`
	// URL is the page on which a human decides a permission.
	URL string `json:"url,omitzero"`

	Status  AskStatus `json:"status"`
	Answers []Answer  `json:"answers,omitempty"`
	// DecidedBy is a [Principal.Name], and Delegated says that it is no human's.
	DecidedBy string `json:"decided_by,omitzero"`
	Delegated bool   `json:"delegated,omitzero"`
	// Comment says why, in the words of whoever or whatever settled it.
	Comment   string `json:"comment,omitzero"`
	CreatedAt Time   `json:"created_at"`
	ExpiresAt Time   `json:"expires_at"`
	DecidedAt Time   `json:"decided_at"`
}

// ForCaller reports whether a [DispatchReplyParams] can settle a.
func (a Ask) ForCaller() bool { return a.Kind == AskQuestion || a.Policy == PolicyCaller }
