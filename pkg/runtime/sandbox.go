package runtime

import "context"

// Sandbox is a [Runtime] that can run a command in its agent's sandbox.
type Sandbox interface {
	// Confine returns the arguments that run argv with no more rights than the
	// agent's shell has in job.Dir, or nil if the agent has no sandbox. The caller
	// starts and ends the process.
	Confine(ctx context.Context, job Job, argv []string) ([]string, error)
}
