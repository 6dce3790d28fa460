package dshruntime

import (
	"sync"

	"github.com/agora/agora/bridge"
)

// Running is the dispatches that are at work in DSH's sessions. The zero value
// is ready, and it is safe for concurrent use.
type Running struct {
	dispatches sync.Map // of ids, by *bridge.Session
}

// DispatchOf returns the id of the dispatch whose agent made a call, or "" if it
// was a user's turn that did.
func (r *Running) DispatchOf(call bridge.Call) string {
	for session, id := range r.dispatches.Range {
		if session.(*bridge.Session).Made(call) {
			return id.(string)
		}
	}
	return ""
}
