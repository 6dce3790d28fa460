package agora

import (
	"fmt"
	"slices"
)

// Scope is a set of operations that a token may use.
type Scope string

// A token is the admin's, a client's, or a node's with some of the last three.
const (
	ScopeAdmin     Scope = "admin"  // everything
	ScopeClient    Scope = "client" // dispatch, and read its own work
	ScopeHeartbeat Scope = "heartbeat"
	ScopeDispatch  Scope = "dispatch" // claim, renew, report, complete
	ScopeDelivery  Scope = "delivery"
)

// ScopeHuman belongs to someone who is signed in. No token has it, and
// [ScopeAdmin] does not include it.
const ScopeHuman Scope = "human"

// NodeScopes returns all that a node can be allowed to do.
func NodeScopes() []Scope { return []Scope{ScopeHeartbeat, ScopeDispatch, ScopeDelivery} }

// ForNodes reports whether s is one of a node's scopes.
func (s Scope) ForNodes() bool { return slices.Contains(NodeScopes(), s) }

// Principal is a caller. Work, sessions and idempotency keys belong to its
// Name, which outlives any one token.
type Principal struct {
	// Name is "admin", "client:<name>", "node:<id>" or "user:<name>".
	Name   string  `json:"name"`
	Scopes []Scope `json:"scopes"`
	// Targets limits a client to these targets. Empty means all.
	Targets []string `json:"targets"`
}

// Admin is the principal of the server's own token.
func Admin() Principal { return Principal{Name: "admin", Scopes: []Scope{ScopeAdmin}} }

// ClientName returns the principal name of a client.
func ClientName(client string) string { return "client:" + client }

// NodeName returns the principal name of a node.
func NodeName(nodeID string) string { return "node:" + nodeID }

// UserName returns the principal name of a human.
func UserName(username string) string { return "user:" + username }

// IsHuman reports whether p is someone who is signed in.
func (p Principal) IsHuman() bool { return slices.Contains(p.Scopes, ScopeHuman) }

// SeesAll reports whether p may see everyone's work. Humans do, since they decide on it.
func (p Principal) SeesAll() bool { return p.IsAdmin() || p.IsHuman() }

// IsAdmin reports whether p may do everything that needs no human.
func (p Principal) IsAdmin() bool { return slices.Contains(p.Scopes, ScopeAdmin) }

// Require returns [ErrForbidden] unless p has the scope. A node's scope reaches
// only its own node, so a nodeID that is not empty must be that one.
func (p Principal) Require(scope Scope, nodeID string) error {
	switch {
	case scope == ScopeHuman && !p.IsHuman():
		return Errorf(ErrForbidden, "only a person who is signed in to the dashboard can decide this; no token can")
	case p.IsAdmin():
		return nil
	case !slices.Contains(p.Scopes, scope):
		return Errorf(ErrForbidden, "this needs a token with the %s scope, which the token of %s lacks", scope, p.Name)
	case scope.ForNodes() && nodeID != "" && p.Name != NodeName(nodeID):
		return Errorf(ErrForbidden, "the token of %s reaches only that node's routes", p.Name)
	}
	return nil
}

// Owns reports whether p may see work that belongs to owner.
func (p Principal) Owns(owner string) bool { return p.Name == owner || p.SeesAll() }

// MayUse reports whether p may see a target and dispatch to it.
func (p Principal) MayUse(targetRef string) bool {
	return len(p.Targets) == 0 || slices.Contains(p.Targets, targetRef)
}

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
	if p.ExpiresInSeconds != 0 {
		c.between("expires_in_seconds", p.ExpiresInSeconds, 60, 365*24*3600)
	}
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

// DefaultOverlapSeconds is how long a rotated token works beside its successor.
const DefaultOverlapSeconds = 3600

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
		c.between("overlap_seconds", *p.OverlapSeconds, 0, 30*24*3600)
	}
	return c.err
}
