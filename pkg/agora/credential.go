package agora

import "fmt"

// CredentialStatus is the state of a [Credential].
type CredentialStatus string

// A rotated credential still works until its ExpiresAt.
const (
	CredentialActive  CredentialStatus = "active"
	CredentialRotated CredentialStatus = "rotated"
	CredentialRevoked CredentialStatus = "revoked"
	CredentialExpired CredentialStatus = "expired"
)

// Credential describes a node's or a client's token, without the token.
type Credential struct {
	ID         string           `json:"id"`
	NodeID     Optional         `json:"node_id"`
	Client     Optional         `json:"client"`
	Scopes     []Scope          `json:"scopes"`
	Targets    []string         `json:"targets"`
	Status     CredentialStatus `json:"status"`
	Label      Optional         `json:"label"`
	CreatedAt  Time             `json:"created_at"`
	ExpiresAt  Time             `json:"expires_at"`
	LastUsedAt Time             `json:"last_used_at"`
	RotatedAt  Time             `json:"rotated_at"`
	RevokedAt  Time             `json:"revoked_at"`
}

// Principal returns the caller that c's token stands for.
func (c Credential) Principal() Principal {
	name := NodeName(string(c.NodeID))
	if c.NodeID == "" {
		name = ClientName(string(c.Client))
	}
	return Principal{Name: name, Scopes: c.Scopes, Targets: c.Targets}
}

// IssuedCredential is the only place where a token is ever shown.
type IssuedCredential struct {
	Credential Credential `json:"credential"`
	Token      string     `json:"token"`
}

// CredentialIssueParams makes a token for a node, which need not exist yet, or
// without NodeID for a client.
type CredentialIssueParams struct {
	NodeID string  `json:"-" path:"node"`
	Scopes []Scope `json:"scopes,omitempty"` // for a node
	Client string  `json:"client,omitzero"`
	// Targets limits a client to these full target refs.
	Targets          []string `json:"targets,omitempty"`
	ExpiresInSeconds int      `json:"expires_in_seconds,omitzero"` // default never
	Label            Optional `json:"label,omitzero"`
}

// Validate reports the first bad field.
func (p CredentialIssueParams) Validate() error {
	var c checker
	if p.NodeID != "" {
		c.add(CheckName("node", p.NodeID))
		c.that(len(p.Scopes) > 0, "scopes", "must list one or more of: heartbeat, dispatch, delivery")
		for i, s := range p.Scopes {
			oneOf(&c, fmt.Sprintf("scopes.%d", i), s, NodeScopes()...)
		}
		c.that(p.Client == "", "client", "is not for node credentials")
		c.that(len(p.Targets) == 0, "targets", "is not for node credentials")
	} else {
		c.add(CheckName("client", p.Client))
		c.that(len(p.Scopes) == 0, "scopes", "is not for client tokens")
		for i, ref := range p.Targets {
			nodeID, agentRef, ok := SplitTargetRef(ref)
			c.that(ok && nodeIDPattern.MatchString(nodeID) && agentRefPattern.MatchString(agentRef),
				fmt.Sprintf("targets.%d", i), "must have the form dsh:<node>:<agent>")
		}
	}
	c.zeroOrBetween("expires_in_seconds", p.ExpiresInSeconds, MinTokenSeconds, MaxSpanSeconds)
	c.optionalID("label", string(p.Label))
	return c.err
}

// CredentialListParams lists one node's credentials, or without NodeID all
// client tokens: newest first, 100 to a page and at most 200.
type CredentialListParams struct {
	NodeID string `json:"-" path:"node"`
	Page
}

// Validate reports the first bad field.
func (p CredentialListParams) Validate() error {
	var c checker
	c.optionalID("node", p.NodeID)
	return c.err
}

// CredentialList is one page of credentials.
type CredentialList struct {
	Credentials []Credential `json:"credentials"`
	NextCursor  Optional     `json:"next_cursor"`
}

// CredentialParams names a node's credential, or without NodeID a client token.
type CredentialParams struct {
	NodeID string `json:"-" path:"node"`
	ID     string `json:"-" path:"id"`
}

// Validate reports the first bad field.
func (p CredentialParams) Validate() error {
	var c checker
	c.optionalID("node", p.NodeID)
	c.id("id", p.ID)
	return c.err
}

// How long a rotated token works beside its successor.
const (
	DefaultOverlapSeconds = 3600
	MaxOverlapSeconds     = 30 * 24 * 3600
)

// CredentialRotateParams replaces an active credential with one that has the
// same rights and the same end of life.
type CredentialRotateParams struct {
	CredentialParams
	OverlapSeconds *int `json:"overlap_seconds,omitzero"` // default DefaultOverlapSeconds
}

// Validate reports the first bad field.
func (p CredentialRotateParams) Validate() error {
	c := checker{p.CredentialParams.Validate()}
	if p.OverlapSeconds != nil {
		c.between("overlap_seconds", *p.OverlapSeconds, 0, MaxOverlapSeconds)
	}
	return c.err
}
