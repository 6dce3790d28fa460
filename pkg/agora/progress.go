package agora

import "math"

// ProgressNote is a worker's word on how far the work has come. It says nothing
// about the lease, and renewing the lease says nothing about it.
type ProgressNote struct {
	Phase   string   `json:"phase"`
	Message Optional `json:"message"`
	Percent *float64 `json:"percent"`
	Details Object   `json:"details"`
}

// Clipped returns n with its text cut to the limits.
func (n ProgressNote) Clipped() ProgressNote {
	n.Phase = clipChars(n.Phase, 64)
	n.Message = clipChars(n.Message, MaxReasonChars)
	return n
}

// Validate reports the first bad field.
func (n ProgressNote) Validate() error {
	var c checker
	c.that(n.Phase != "", "phase", "is required")
	c.that(n.Percent == nil || (*n.Percent >= 0 && *n.Percent <= 100), "percent", "must be from 0 to 100")
	c.object("details", n.Details, MaxEventBytes)
	return c.err
}

// Progress is one entry in a dispatch's progress ledger.
type Progress struct {
	ID         string `json:"id"`
	DispatchID string `json:"dispatch_id"`
	NodeID     string `json:"node_id"`
	InstanceID string `json:"instance_id"`
	Attempt    int    `json:"attempt"`
	Sequence   int    `json:"sequence"`
	ProgressNote
	CreatedAt Time `json:"created_at"`
}

// ProgressAddParams enters progress. Sequence starts at 1 in each attempt and
// may skip; a repeat returns the stored entry, and going back is [ErrConflict].
type ProgressAddParams struct {
	Fence
	Sequence int `json:"sequence"`
	ProgressNote
}

// Validate reports the first bad field.
func (p ProgressAddParams) Validate() error {
	var c checker
	c.fence(p.Fence)
	c.between("sequence", p.Sequence, 1, math.MaxInt32)
	c.add(p.ProgressNote.Validate())
	return c.err
}

// ProgressListParams lists a ledger by attempt and sequence, 200 to a page.
type ProgressListParams struct {
	ID string `json:"-" path:"id"`
	Page
}

// Validate reports the first bad field.
func (p ProgressListParams) Validate() error { return IDParams{p.ID}.Validate() }

// ProgressList is one page of a ledger.
type ProgressList struct {
	Events     []Progress `json:"events"`
	NextCursor Optional   `json:"next_cursor"`
}
