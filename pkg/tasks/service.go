// Package tasks moves work through stages and gates, and keeps the merge proposals
// that come of it.
//
// A task's decisions are pure (flow.go). A change reads the task, takes one decision
// and stores the outcome, in one write.
package tasks

import (
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/store"
)

// Service is the tasks as one caller may use them.
type Service struct {
	caller *hub.Caller
	db     *store.DB
}

var _ agora.TaskService = (*Service)(nil)

// New returns the service of a caller.
func New(caller *hub.Caller, db *store.DB) *Service { return &Service{caller, db} }

func pageOf(h *hub.Hub, taskID string) string { return h.URL() + "/dashboard/tasks/" + taskID }

// shown adds what is not stored, since it depends on the server's address or the caller.
func (s *Service) shown(t agora.Task) agora.Task {
	t.URL = pageOf(s.caller.Hub(), t.ID)
	if t.AwaitsHuman() {
		t.Deciders = new(decidersOf(t, s.caller.Principal()))
	}
	return t
}
