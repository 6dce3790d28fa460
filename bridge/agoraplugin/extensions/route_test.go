package extensions

import (
	"testing"

	"github.com/agora/agora/pkg/runtime"
)

// A failure that names no session makes the store start the context afresh.
func TestAJobThatNoRuntimeTakesKeepsItsSession(t *testing.T) {
	var r Registry
	r.state.Store(new(state))
	job := runtime.Job{AgentRef: "reloading", SessionID: sessionMark + "acme:1"}
	if result, err := r.run(t.Context(), job, nil); err == nil || result.SessionID != job.SessionID {
		t.Errorf("it failed with %v, and named the session %q", err, result.SessionID)
	}
}
