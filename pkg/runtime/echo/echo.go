// Package echo is the runtime that answers with the prompt. It shows that a
// caller, the store and a node can reach each other.
package echo

import (
	"context"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/runtime"
)

// Runtime answers with the prompt.
type Runtime struct{}

// New returns the runtime.
func New() *Runtime { return &Runtime{} }

// Agent describes the usual agent for this runtime: "echo", marked diagnostic.
func Agent() agora.Agent { return agora.Agent{AgentRef: "echo", Diagnostic: true} }

// Run implements [runtime.Runtime].
func (*Runtime) Run(_ context.Context, job runtime.Job, _ runtime.Sink) (runtime.Result, error) {
	return runtime.Result{Provider: "echo", Answer: job.Prompt}, nil
}
