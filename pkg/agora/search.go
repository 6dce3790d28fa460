package agora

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
	if p.Asks != "" {
		oneOf(&c, "asks", p.Asks, AsksOpen, AsksNone)
	}
	return c.err
}

// DispatchMatches is one page of a search.
type DispatchMatches struct {
	DispatchList
	// Total counts the matches on all pages.
	Total int `json:"total"`
}
