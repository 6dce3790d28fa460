package dshruntime

import (
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/runtime"
)

// StepGuard judges each tool call of a governed step.
type StepGuard interface {
	// Bind holds a new session to its job's step until release is called.
	Bind(sessionID string, job runtime.Job) (release func(), err error)
}

// Features returns what an agent with these options can do.
func (o Options) Features() []agora.Feature {
	if o.Guard == nil {
		return Features()
	}
	return append(Features(), agora.FeatureToolLimits)
}
