package agora

// GovernEvent is one entry in the audit trail of governed changes. It was committed
// together with the change that it tells of.
type GovernEvent struct {
	Seq int64 `json:"seq"`
	At  Time  `json:"at"`
	// Type is such as "gac/consent-decided".
	Type string `json:"type"`
	// By is the [Principal.Name] that did it, or empty for the store itself.
	By    string `json:"by,omitzero"`
	Owner string `json:"owner"`
	Checkout
	ProjectID   string `json:"project_id"`
	SessionID   string `json:"session_id,omitzero"`
	OperationID string `json:"operation_id"`
	TaskID      string `json:"task_id,omitzero"`
	Detail      Object `json:"detail"`
}

// GovernAuditListParams lists the events of the caller's operations: oldest first,
// 200 to a page and at most 1,000.
type GovernAuditListParams struct {
	ProjectID   string `json:"-" query:"project_id"`
	NodeID      string `json:"-" query:"node_id"`
	Root        string `json:"-" query:"root"`
	OperationID string `json:"-" query:"operation_id"`
	TaskID      string `json:"-" query:"task_id"`
	Page
}

// Validate reports the first bad field.
func (p GovernAuditListParams) Validate() error {
	var c checker
	c.optionalID("project_id", p.ProjectID)
	c.checkoutFilter(p.NodeID, p.Root)
	c.optionalID("operation_id", p.OperationID)
	c.optionalID("task_id", p.TaskID)
	return c.err
}

// GovernAuditList is a page of the audit trail.
type GovernAuditList struct {
	Events     []GovernEvent `json:"events"`
	NextCursor Optional      `json:"next_cursor"`
}
