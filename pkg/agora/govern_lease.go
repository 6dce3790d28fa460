package agora

// Lease keeps all others from some paths and resources of a checkout. It is held by
// a direct edit, or by a step of a task.
type Lease struct {
	Checkout
	Owner       string   `json:"owner"`
	OperationID string   `json:"operation_id"`
	TaskID      string   `json:"task_id,omitzero"`
	StepID      string   `json:"step_id,omitzero"`
	Paths       []string `json:"paths"`
	Resources   []string `json:"resources"`
	// ExpiresAt is null for a step, which holds its lease until it ends.
	ExpiresAt Time `json:"expires_at"`
}

// LeaseListParams lists the caller's leases: oldest first, 100 to a page and at most 200.
type LeaseListParams struct {
	NodeID string `json:"-" query:"node_id"`
	Root   string `json:"-" query:"root"`
	Page
}

// Validate reports the first bad field.
func (p LeaseListParams) Validate() error {
	var c checker
	c.checkoutFilter(p.NodeID, p.Root)
	return c.err
}

// LeaseList is a page of leases.
type LeaseList struct {
	Leases     []Lease  `json:"leases"`
	NextCursor Optional `json:"next_cursor"`
}
