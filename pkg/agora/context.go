package agora

import "time"

// DefaultContextTTL is how long an idle context keeps its session.
const DefaultContextTTL = 7 * 24 * time.Hour

// ContextResetParams makes a conversation start afresh with its next dispatch.
// Its history stays, and so does the agent's session.
type ContextResetParams struct {
	ContextID string `json:"context_id"`
	// RuntimeTargetRef limits the reset to one target: a full ref or an agent's name.
	RuntimeTargetRef string `json:"runtime_target_ref,omitzero"`
	// Owner is the [Principal.Name] whose context it is. By default it is the
	// caller, and for the admin, everyone.
	Owner string `json:"owner,omitzero"`
}

// Validate reports the first bad field.
func (p ContextResetParams) Validate() error {
	var c checker
	c.id("context_id", p.ContextID)
	c.targetRef(p.RuntimeTargetRef)
	c.optionalID("owner", p.Owner)
	return c.err
}

// ContextsReset counts the contexts that had a session to forget.
type ContextsReset struct {
	Count int `json:"count"`
}
