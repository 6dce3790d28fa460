package agora

import "slices"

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
