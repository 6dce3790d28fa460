package agora

// None is the input of an operation that takes none.
type None struct{}

// Page selects one page of a list. Cursor is the NextCursor of the page before.
type Page struct {
	Limit  int    `json:"-" query:"limit"`
	Cursor string `json:"-" query:"cursor"`
}

// Size returns Limit, or usual when it is unset, and never more than most.
func (p Page) Size(usual, most int) int {
	if p.Limit <= 0 {
		return usual
	}
	return min(p.Limit, most)
}

// IDParams names the one thing that an operation is about.
type IDParams struct {
	ID string `json:"-" path:"id"`
}

// Validate reports the first bad field.
func (p IDParams) Validate() error {
	var c checker
	c.id("id", p.ID)
	return c.err
}

// ReasonParams names the thing that an operation changes, and may say why.
type ReasonParams struct {
	ID     string `json:"-" path:"id"`
	Reason string `json:"reason,omitzero"`
}

// Validate reports the first bad field.
func (p ReasonParams) Validate() error {
	var c checker
	c.id("id", p.ID)
	c.length("reason", p.Reason, MaxReasonChars)
	return c.err
}
