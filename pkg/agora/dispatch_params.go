package agora

import "strings"

// DispatchCreateParams queues work. The answer follows the commit.
type DispatchCreateParams struct {
	// NodeID is set on the per-node route, where the target must be on that
	// node and the idempotency key is required.
	NodeID string `json:"-" path:"node"`
	Request
	// SessionID resumes a session. A client may name only its own.
	SessionID Optional `json:"session_id"`
	// WaitMS holds the answer until the dispatch ends or has an open ask, for at
	// most this long.
	WaitMS int `json:"wait_ms,omitzero"`
}

// Validate reports the first bad field.
func (p DispatchCreateParams) Validate() error {
	var c checker
	if p.NodeID != "" {
		c.add(CheckName("node", p.NodeID))
		prefix := TargetRef(p.NodeID, "")
		c.that(strings.HasPrefix(p.RuntimeTargetRef, prefix), "runtime_target_ref", "must start with %s", prefix)
		c.id("idempotency_key", string(p.IdempotencyKey))
	}
	c.text("prompt", p.Prompt, MaxPromptChars)
	c.targetRef(p.RuntimeTargetRef)
	c.optionalID("idempotency_key", string(p.IdempotencyKey))
	c.optionalID("task_id", string(p.TaskID))
	c.optionalID("participant_binding_id", string(p.ParticipantBindingID))
	c.optionalID("session_id", string(p.SessionID))
	c.optionalID("workspace_alias", string(p.WorkspaceAlias))
	c.optionalID("agent_preset", string(p.AgentPreset))
	c.optionalID("context_id", string(p.ContextID))
	c.object("metadata", p.Metadata, MaxMetadataBytes)
	c.zeroOrBetween("max_attempts", p.MaxAttempts, 1, MaxAttempts)
	c.between("priority", p.Priority, -MaxPriority, MaxPriority)
	c.between("queue_seconds", p.QueueSeconds, 0, MaxSpanSeconds)
	c.limits(p.Limits)
	c.optionalID("parent_dispatch_id", p.ParentID)
	c.wait(p.WaitMS)
	return c.err
}

// DispatchGetParams reads one dispatch. Someone else's is [ErrNotFound].
type DispatchGetParams struct {
	ID string `json:"-" path:"id"`
	// WaitMS holds the answer until the dispatch ends or has an open ask, for at
	// most this long. An ask that was opened by event After does not count.
	After  int64 `json:"-" query:"after"`
	WaitMS int   `json:"-" query:"wait_ms"`
}

// Validate reports the first bad field.
func (p DispatchGetParams) Validate() error {
	var c checker
	c.id("id", p.ID)
	c.wait(p.WaitMS)
	return c.err
}

// DispatchListParams lists the caller's dispatches, newest first, 100 to a
// page and at most 200. A page of very large dispatches is shorter.
type DispatchListParams struct {
	NodeID string `json:"-" path:"node" query:"node"`
	Status Status `json:"-" query:"status"`
	// IDPrefix matches the start of the id, with or without "dispatch-".
	IDPrefix string `json:"-" query:"id_prefix"`
	// Owner is a [Principal.Name].
	Owner string `json:"-" query:"owner"`
	// Target is a whole dsh:<node>:<agent> or any:<capability>.
	Target string `json:"-" query:"target"`
	// Query keeps the dispatches that have each of its words, in any case, in their
	// prompt, id, target or owner. With Query or Target a request searches for a
	// fraction of a second, so a short or empty page may still have a next one.
	Query string `json:"-" query:"q"`
	// Brief cuts each prompt to [BriefPromptBytes] and leaves out metadata and results.
	Brief bool `json:"-" query:"brief"`
	Page
}

// BriefPromptBytes is how much of a prompt a brief list shows.
const BriefPromptBytes = 300

// Validate reports the first bad field.
func (p DispatchListParams) Validate() error {
	var c checker
	c.optionalID("node", p.NodeID)
	c.optionalID("id_prefix", p.IDPrefix)
	c.optionalID("owner", p.Owner)
	c.optionalID("target", p.Target)
	c.length("q", p.Query, MaxKeyChars)
	c.optionalStatus(p.Status)
	return c.err
}

// DispatchList is one page of dispatches.
type DispatchList struct {
	Dispatches []Dispatch `json:"dispatches"`
	NextCursor Optional   `json:"next_cursor"`
}

// DispatchCancelParams ends a dispatch, by default as "cancelled by caller". One that
// has ended is returned unchanged.
type DispatchCancelParams = ReasonParams

// DispatchSearchParams finds and counts the caller's dispatches, the one whose
// status changed last first, 100 to a page and at most 200. A page of very
// large dispatches is shorter. One that changes between pages moves to the
// front, so it is never listed twice but may be passed over.
//
// No index serves this order, so a search takes time in proportion to all the
// dispatches that the caller can see. [DispatchListParams] does not.
type DispatchSearchParams struct {
	// KeyPrefix matches the start of the idempotency key.
	KeyPrefix        string `json:"-" query:"key_prefix"`
	RuntimeTargetRef string `json:"-" query:"runtime_target_ref"`
	ContextID        string `json:"-" query:"context_id"`
	Status           Status `json:"-" query:"status"`
	// Asks is "open" for only dispatches that have an open ask, or "none" for the rest.
	Asks string `json:"-" query:"asks"`
	// UpdatedSinceMS is the earliest UpdatedAt that matches, in Unix milliseconds.
	UpdatedSinceMS int64 `json:"-" query:"updated_since_ms"`
	// OmitResults leaves out the results of completed dispatches.
	OmitResults bool `json:"-" query:"omit_results"`
	Page
}

// The values of [DispatchSearchParams.Asks].
const (
	AsksOpen = "open"
	AsksNone = "none"
)

// Validate reports the first bad field.
func (p DispatchSearchParams) Validate() error {
	var c checker
	c.optionalID("key_prefix", p.KeyPrefix)
	c.targetRef(p.RuntimeTargetRef)
	c.optionalID("context_id", p.ContextID)
	c.optionalStatus(p.Status)
	emptyOrOneOf(&c, "asks", p.Asks, AsksOpen, AsksNone)
	return c.err
}

// DispatchMatches is one page of a search.
type DispatchMatches struct {
	DispatchList
	// Total counts the matches on all pages.
	Total int `json:"total"`
}
