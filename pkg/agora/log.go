package agora

// LogPageBytes is about how much JSON a [LogPage] holds at most.
const LogPageBytes = 1 << 20

// DispatchLogParams reads a page of a dispatch's log, without waiting. Events are
// numbered without gaps, so the last n follow [Dispatch.LastEvent] - n.
type DispatchLogParams struct {
	DispatchFollowParams
	// Limit is the most events on the page. By default only [LogPageBytes] bounds it.
	Limit int `json:"-" query:"limit"`
}

// Validate reports the first bad field.
func (p DispatchLogParams) Validate() error {
	var c checker
	c.add(p.DispatchFollowParams.Validate())
	c.that(p.Limit >= 0, "limit", "must not be negative")
	return c.err
}

// LogPage is a stretch of a dispatch's log.
type LogPage struct {
	Events []Event `json:"events"`
	// LastEvent is the number of the newest event in the log, which may be on a later page.
	LastEvent int64 `json:"last_event"`
	// Ended reports that the dispatch has ended, and that this page reaches LastEvent.
	Ended bool `json:"ended"`
}
