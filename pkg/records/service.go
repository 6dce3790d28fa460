// Package records keeps what outlives the work that made it: artifacts, which
// are files addressed by their hash, and memory, which is notes for later runs.
package records

import (
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/store"
)

// TaskVisible returns [agora.ErrNotFound] unless who may see the task.
type TaskVisible func(q store.Querier, who agora.Principal, taskID string) error

// Service is [agora.ArtifactService] and [agora.MemoryService] for one caller.
type Service struct {
	caller      *hub.Caller
	db          *store.DB
	taskVisible TaskVisible
}

// New returns the service for a caller.
func New(caller *hub.Caller, db *store.DB, taskVisible TaskVisible) *Service {
	return &Service{caller, db, taskVisible}
}

// Hooks returns what the hub calls. A prune leaves records alone.
func Hooks() hub.Hooks { return hub.Hooks{Sweep: sweep} }
