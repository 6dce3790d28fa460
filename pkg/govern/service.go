// Package govern decides how much process a change needs, who may write where, and
// when the work counts as done. It holds operations, consents, leases, governed tasks
// and their audit trail, and never reads a file or runs git.
//
// Its rules are pure functions. Every write holds the lock of [hub.Tx], so on any
// number of servers a rule sees all that was committed before it.
package govern

import (
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/store"
)

// Service is governed changes as one caller may use them.
type Service struct {
	caller *hub.Caller
	db     *store.DB
}

// New returns the service for a caller.
func New(caller *hub.Caller, db *store.DB) *Service { return &Service{caller, db} }
