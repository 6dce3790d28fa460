package agora

import "fmt"

// DispatchClaimParams asks for pending work of a node and of the pools that its
// agents are in, as far as the node's capacity allows beside its live claims.
// Callers share the slots evenly. A node that has left gets none,
// and work for an agent that the node no longer lists stays pending.
type DispatchClaimParams struct {
	NodeID       string `json:"-" path:"node"`
	InstanceID   string `json:"instance_id"`
	LeaseSeconds int    `json:"lease_seconds,omitzero"` // default 120
	// Boot, if set, must be that of the node's last heartbeat, or the claim is
	// [ErrConflict]. It tells apart two processes with one instance id.
	Boot int64 `json:"boot,omitzero"`
	// WaitMS holds the request open until there is work, for at most this long.
	WaitMS int `json:"wait_ms,omitzero"`
	// Max asks for up to that many dispatches, in [Claims.Dispatches], and
	// promises that Holding is complete. Without it the answer is the single
	// [Claims.Dispatch] of dsh-agora 0.6.
	Max int `json:"max,omitzero"`
	// Holding lists every dispatch that the node runs or has a result for. None
	// of them is handed out again, even if its lease ran out. A live claim that
	// is missing here never reached the node, and is sent again as it was, so a
	// node keeps one claim request in flight at a time.
	Holding []string `json:"holding,omitempty"`
}

const maxHolding = 10_000

// Validate reports the first bad field.
func (p DispatchClaimParams) Validate() error {
	var c checker
	c.add(CheckName("node", p.NodeID))
	c.id("instance_id", p.InstanceID)
	c.lease(p.LeaseSeconds)
	c.wait(p.WaitMS)
	c.between("max", p.Max, 0, MaxSlots)
	c.atMost("holding", len(p.Holding), maxHolding)
	return c.err
}

// Claims is the work that a claim won.
type Claims struct {
	Dispatch   *Dispatch  `json:"dispatch"`
	Dispatches []Dispatch `json:"dispatches,omitempty"`
}

// Fence identifies one claim on a dispatch or a delivery. A dispatch's fence
// holds until a newer attempt is claimed or the dispatch ends, whatever the
// clock says; after that a write is [ErrFenced].
type Fence struct {
	NodeID     string `json:"-" path:"node"`
	ID         string `json:"-" path:"id"`
	InstanceID string `json:"instance_id"`
	ClaimToken string `json:"claim_token"`
}

// Fence returns the fence of a dispatch that a claim returned.
func (d Dispatch) Fence() Fence {
	return Fence{NodeID: d.NodeID, ID: d.ID, InstanceID: string(d.ClaimedBy), ClaimToken: string(d.ClaimToken)}
}

func (c *checker) fence(f Fence) {
	c.id("node", f.NodeID)
	c.id("id", f.ID)
	c.id("instance_id", f.InstanceID)
	c.id("claim_token", f.ClaimToken)
}

// DispatchRenewParams extends a lease, or takes it back if it ran out and no
// newer attempt has been claimed.
type DispatchRenewParams struct {
	Fence
	LeaseSeconds int `json:"lease_seconds,omitzero"` // default 120
	// WaitMS holds the answer after renewing, for at most this long. If the
	// fence breaks meanwhile, as on a cancel, the answer is [ErrFenced] at once.
	WaitMS int `json:"wait_ms,omitzero"`
	// Steered counts the steers that this attempt has had. If there are more, the
	// answer comes at once, with them in [Dispatch.Steers]. Each attempt is handed
	// all of the dispatch's steers, from the first.
	Steered int `json:"steered,omitzero"`
	// Brief leaves the request and the result out of the answer.
	Brief bool `json:"brief,omitzero"`
}

// Validate reports the first bad field.
func (p DispatchRenewParams) Validate() error {
	var c checker
	c.fence(p.Fence)
	c.lease(p.LeaseSeconds)
	notNegative(&c, "steered", p.Steered)
	c.wait(p.WaitMS)
	return c.err
}

// Report is a run of one attempt's events, of at most [MaxReportBytes].
type Report struct {
	// Offset counts the events that this attempt reported before these. Events
	// that the store already has are skipped, so a retry is harmless.
	Offset int64   `json:"offset,omitzero"`
	Events []Event `json:"events,omitempty"`
}

// Validate reports the first bad field.
func (r Report) Validate() error {
	var c checker
	notNegative(&c, "offset", r.Offset)
	size := 0
	for i := range r.Events {
		if problem := r.Events[i].problem(); problem != "" {
			c.add(Invalidf(fmt.Sprintf("events.%d", i), "%s", problem))
		}
		size += r.Events[i].Size()
	}
	c.that(size <= MaxReportBytes, "events", "are larger than %d bytes together", MaxReportBytes)
	return c.err
}

// DispatchReportParams appends an attempt's events to the log. Past
// [MaxLogBytes] it is [ErrTooLarge].
type DispatchReportParams struct {
	Fence
	Report
}

// Validate reports the first bad field.
func (p DispatchReportParams) Validate() error {
	var c checker
	c.fence(p.Fence)
	c.add(p.Report.Validate())
	return c.err
}

// Reported counts the events that the store has from the attempt.
type Reported struct {
	Count int64 `json:"count"`
}

// DispatchCompleteParams stores an attempt's result, its last events and its
// delivery together. The first completion wins, and repeating it is harmless.
// From an attempt that was superseded or cancelled it is [ErrLate].
type DispatchCompleteParams struct {
	Fence
	Outcome // Status is Completed or Failed
	Report
	DeliveryPayload Object `json:"delivery_payload,omitzero"`
	// Steered counts the steers that the agent took. The rest are [Outcome.UnheardSteers].
	Steered int `json:"steered,omitzero"`
	// Brief leaves the request and the result out of the answer.
	Brief bool `json:"brief,omitzero"`
}

// Validate reports the first bad field. Because the work behind a result is
// done, one that is merely too long is cut, and bad last events are dropped.
func (p DispatchCompleteParams) Validate() error {
	var c checker
	c.fence(p.Fence)
	oneOf(&c, "status", p.Status, Completed, Failed)
	c.optionalID("session_id", string(p.SessionID))
	c.object("result", p.Result, MaxWorkerBodyBytes)
	c.object("delivery_payload", p.DeliveryPayload, MaxWorkerBodyBytes)
	if e := p.ResultEnvelope; e != nil {
		oneOf(&c, "result_envelope.schema", e.Schema, EnvelopeSchema)
		if e.Environment != nil {
			c.object("result_envelope.environment.metadata", e.Environment.Metadata, MaxWorkerBodyBytes)
		}
	}
	return c.err
}
