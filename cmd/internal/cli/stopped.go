package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
)

// Stopped returns the error for all-or-nothing work that ran under the drain
// context of [Shutdown]. If a signal ended the work, it says so in place of err.
func Stopped(drain context.Context, err error) error {
	const message = "stopped before the end, so nothing was changed"
	switch {
	case err == nil || drain.Err() == nil:
		return err
	case errors.Is(context.Cause(drain), ErrInterrupted):
		fmt.Fprintln(os.Stderr, message)
		return ErrInterrupted
	default:
		return errors.New(message)
	}
}
