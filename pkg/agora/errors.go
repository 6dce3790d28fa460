package agora

import (
	"errors"
	"fmt"
	"strings"
)

// AnswerHeader marks an HTTP answer as an Agora server's own. A proxy's JSON may
// look like any success or any [Error].
const AnswerHeader = "Agora-Answer"

// Code classifies an [Error]. Codes are errors themselves, so that
// errors.Is(err, agora.ErrNotFound) works in process and across REST.
type Code string

// The kinds of failure that callers branch on.
const (
	ErrInvalid     Code = "invalid"
	ErrTooLarge    Code = "too_large"
	ErrNoToken     Code = "no_token"
	ErrBadToken    Code = "bad_token" // unknown, expired or revoked
	ErrForbidden   Code = "forbidden"
	ErrNotFound    Code = "not_found"
	ErrGone        Code = "gone" // the log that a cursor pointed into has been pruned
	ErrConflict    Code = "conflict"
	ErrFenced      Code = "fenced"      // the claim token does not own the work; stop it
	ErrLate        Code = "late"        // the result is in the log as late and changed nothing
	ErrOverloaded  Code = "overloaded"  // this caller has too much in flight; try again
	ErrUnavailable Code = "unavailable" // the store cannot be reached or written; try again
	ErrInternal    Code = "internal"
)

// Codes returns the values of [Code].
func Codes() []Code {
	return []Code{
		ErrInvalid, ErrTooLarge, ErrNoToken, ErrBadToken, ErrForbidden, ErrNotFound, ErrGone,
		ErrConflict, ErrFenced, ErrLate, ErrOverloaded, ErrUnavailable, ErrInternal,
	}
}

func (c Code) Error() string { return string(c) }

// Error is a failure whose message is safe and useful to show to the caller.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	// Field names the offending input, as a dotted path.
	Field string `json:"field,omitzero"`
	// Cause is for the operator's log and never leaves the process.
	Cause error `json:"-"`
}

func (e *Error) Error() string { return e.Message }

// Is reports whether target is e's code.
func (e *Error) Is(target error) bool { return target == error(e.Code) }

func (e *Error) Unwrap() error { return e.Cause }

// Errorf returns an [Error] with the given code.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Invalidf returns an [ErrInvalid] whose message starts with the field's name.
func Invalidf(field, format string, args ...any) *Error {
	return &Error{Code: ErrInvalid, Field: field, Message: field + " " + fmt.Sprintf(format, args...)}
}

// Public returns what a caller may be told about err: the [Error] inside it,
// or else an [ErrInternal] that hides the detail.
func Public(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return &Error{Code: ErrInternal, Message: "internal error; the server's log has the cause", Cause: err}
}

// Relayed is [Public] for a program that serves others from a remote store. The
// client's error in an outage names that store's URL, which is not theirs to know,
// so it goes to hidden instead. Advice on further lines is kept.
func Relayed(err error, hidden func(error)) *Error {
	public := Public(err)
	reason, _, _ := strings.Cut(public.Message, "\n")
	if !Retryable(public) || !strings.Contains(reason, "://") {
		return public
	}
	hidden(public)
	return Errorf(ErrUnavailable, "the store cannot be reached; try again%s", public.Message[len(reason):])
}

// Retryable reports whether the same request may succeed later.
func Retryable(err error) bool {
	return errors.Is(err, ErrUnavailable) || errors.Is(err, ErrOverloaded) || errors.Is(err, ErrInternal)
}
