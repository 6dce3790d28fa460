package agora

// AuditEntry records one change of rights, or one decision, in the commit that made it.
type AuditEntry struct {
	Seq int64 `json:"seq"`
	At  Time  `json:"at"`
	// Actor is the [Principal.Name] of whoever did it.
	Actor string `json:"actor"`
	// Action is <thing>.<verb>, such as credential.revoke.
	Action string `json:"action"`
	// Subject is the id of what it was done to.
	Subject string `json:"subject"`
	Details Object `json:"details"`
}

// AuditList is one page of the audit log: newest first, 100 to a page and at most 200.
type AuditList struct {
	Entries    []AuditEntry `json:"entries"`
	NextCursor Optional     `json:"next_cursor"`
}

// PruneParams deletes the dispatches that ended long enough ago, with their
// logs, deliveries and idempotency keys. Unfinished work stays, and so does a
// dispatch whose delivery is still being tried.
//
// One call does a few seconds' work. Repeat it with Cursor until there is none.
type PruneParams struct {
	OlderThanSeconds int64  `json:"older_than_seconds"`
	DryRun           bool   `json:"dry_run,omitzero"`
	Cursor           string `json:"cursor,omitzero"`
}

// Validate reports the first bad field.
func (p PruneParams) Validate() error {
	const century = 100 * 365 * 24 * 3600
	var c checker
	c.that(p.OlderThanSeconds >= 1 && p.OlderThanSeconds <= century, "older_than_seconds", "must be from 1 second to 100 years")
	return c.err
}

// Pruned counts what one call deleted, or on a dry run would have.
type Pruned struct {
	Dispatches int64    `json:"dispatches"`
	Events     int64    `json:"events"`
	NextCursor Optional `json:"next_cursor"`
}

// Stats is the state of the whole store, from every server's side.
type Stats struct {
	// Database is "sqlite" or "postgres".
	Database string `json:"database"`
	// Now is the store's clock.
	Now               Time  `json:"now"`
	NodesOnline       int64 `json:"nodes_online"`
	NodesStale        int64 `json:"nodes_stale"`
	DispatchesPending int64 `json:"dispatches_pending"`
	DispatchesClaimed int64 `json:"dispatches_claimed"`
	// OldestPendingAt is when the oldest pending dispatch was created.
	OldestPendingAt   Time  `json:"oldest_pending_at"`
	DeliveriesPending int64 `json:"deliveries_pending"`
	DeliveriesClaimed int64 `json:"deliveries_claimed"`
	DeliveriesFailed  int64 `json:"deliveries_failed"`
	OldestDeliveryAt  Time  `json:"oldest_delivery_at"`
}
