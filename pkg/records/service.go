package records

import (
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/store"
)

// Service is this package's part of agora.Service, for one caller.
type Service struct {
	caller *hub.Caller
	db     *store.DB
}

// New returns the service for a caller.
func New(caller *hub.Caller, db *store.DB) *Service { return &Service{caller, db} }

// Hooks returns what the hub calls.
func Hooks() hub.Hooks { return hub.Hooks{} }
