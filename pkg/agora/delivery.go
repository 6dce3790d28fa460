package agora

// DeliveryStatus is the state of a [Delivery].
type DeliveryStatus string

// The values of [DeliveryStatus]. DeliveryRetry is only ever reported; it
// returns the delivery to DeliveryPending.
const (
	DeliveryPending   DeliveryStatus = "pending"
	DeliveryClaimed   DeliveryStatus = "claimed"
	DeliveryDelivered DeliveryStatus = "delivered"
	DeliveryFailed    DeliveryStatus = "failed"
	DeliveryRetry     DeliveryStatus = "retry"
)

// Delivery is a message about a result that its node still has to send. It is
// committed with the result and never changes it.
type Delivery struct {
	ID         string         `json:"id"`
	DispatchID string         `json:"dispatch_id"`
	NodeID     string         `json:"node_id"`
	Payload    Object         `json:"payload"`
	Status     DeliveryStatus `json:"status"`
	Attempt    int            `json:"attempt"`
	ClaimedBy  Optional       `json:"claimed_by"`
	// ClaimToken is set only in the answer to the claim.
	ClaimToken     Optional `json:"claim_token"`
	ClaimExpiresAt Time     `json:"claim_expires_at"`
	NextAttemptAt  Time     `json:"next_attempt_at"`
	Receipt        Object   `json:"receipt"`
	Error          Optional `json:"error"`
	CreatedAt      Time     `json:"created_at"`
	UpdatedAt      Time     `json:"updated_at"`
	DeliveredAt    Time     `json:"delivered_at"`
}

// Fence returns the fence of a delivery that a claim returned.
func (d Delivery) Fence() Fence {
	return Fence{NodeID: d.NodeID, ID: d.ID, InstanceID: string(d.ClaimedBy), ClaimToken: string(d.ClaimToken)}
}

// DeliveryClaimParams asks for a node's oldest delivery that is due.
type DeliveryClaimParams struct {
	NodeID       string `json:"-" path:"node"`
	InstanceID   string `json:"instance_id"`
	LeaseSeconds int    `json:"lease_seconds,omitzero"` // default 60
}

// Validate reports the first bad field.
func (p DeliveryClaimParams) Validate() error {
	return DispatchClaimParams{NodeID: p.NodeID, InstanceID: p.InstanceID, LeaseSeconds: p.LeaseSeconds}.Validate()
}

// DeliveryClaim holds the delivery that a claim won, if any.
type DeliveryClaim struct {
	Delivery *Delivery `json:"delivery"`
}

// DeliveryCompleteParams reports how sending went. After
// [MaxDeliveryAttempts] a retry fails the delivery instead.
type DeliveryCompleteParams struct {
	Fence
	Status            DeliveryStatus `json:"status"`
	Receipt           Object         `json:"receipt,omitzero"`
	Error             string         `json:"error,omitzero"`
	RetryDelaySeconds int            `json:"retry_delay_seconds,omitzero"`
}

// Validate reports the first bad field.
func (p DeliveryCompleteParams) Validate() error {
	var c checker
	c.fence(p.Fence)
	oneOf(&c, "status", p.Status, DeliveryDelivered, DeliveryRetry, DeliveryFailed)
	c.object("receipt", p.Receipt, MaxMetadataBytes)
	c.that(p.Status == DeliveryDelivered || p.Error != "", "error", "is required")
	if p.Status == DeliveryRetry {
		c.between("retry_delay_seconds", p.RetryDelaySeconds, 1, MaxRetryDelaySeconds)
	}
	return c.err
}

// DeliveryListParams lists the outbox, newest first, 100 to a page and at most 200.
type DeliveryListParams struct {
	Status DeliveryStatus `json:"-" query:"status"`
	Page
}

// Validate reports the first bad field.
func (p DeliveryListParams) Validate() error {
	var c checker
	emptyOrOneOf(&c, "status", p.Status, DeliveryPending, DeliveryClaimed, DeliveryDelivered, DeliveryFailed)
	return c.err
}

// DeliveryList is one page of the outbox.
type DeliveryList struct {
	Deliveries []Delivery `json:"deliveries"`
	NextCursor Optional   `json:"next_cursor"`
}
