package runtime

import (
	"errors"

	"github.com/agora/agora/pkg/agora"
)

// Failure is an error of a known kind.
type Failure struct {
	Reason agora.FailureReason
	Err    error
}

func (f *Failure) Error() string { return f.Err.Error() }

func (f *Failure) Unwrap() error { return f.Err }

// Fail returns err as a [Failure].
func Fail(reason agora.FailureReason, err error) error { return &Failure{reason, err} }

// ReasonOf returns the reason of a [Failure], and [agora.FailAgentError] for any other error.
func ReasonOf(err error) agora.FailureReason {
	if failure, ok := errors.AsType[*Failure](err); ok {
		return failure.Reason
	}
	return agora.FailAgentError
}
