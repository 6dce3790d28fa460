package runtime

import "github.com/agora/agora/pkg/agora"

// Failure is an error of a known kind. Any other error from a [Runtime] counts
// as [agora.FailAgentError].
type Failure struct {
	Reason agora.FailureReason
	Err    error
}

func (f *Failure) Error() string { return f.Err.Error() }

func (f *Failure) Unwrap() error { return f.Err }

// Fail returns err as a [Failure].
func Fail(reason agora.FailureReason, err error) error { return &Failure{reason, err} }
