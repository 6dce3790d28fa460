// Package cli is what the programs share: exit codes, signals and output.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/logs"
)

// The exit codes, which docs/cli.md promises.
const (
	ExitFailure     = 1
	ExitUsage       = 2
	ExitUnavailable = 3
	ExitInterrupted = 130
)

// ErrInterrupted ends a command that has already said what became of its work.
var ErrInterrupted = errors.New("interrupted")

// ErrAnsweredNo ends a command that has printed its answer, which is no.
var ErrAnsweredNo = errors.New("the answer is no")

type usageError struct{ error }

// Usagef returns the error for a mistake in the command line.
func Usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Execute runs a program, prints its error as describe words it, and returns
// the exit code.
func Execute(root *cobra.Command, describe func(*cobra.Command, error) string) int {
	_ = SetLogger("", "") // the defaults are valid
	root.Version = agora.Version()
	root.SilenceErrors, root.SilenceUsage = true, true
	// cobra's own errors have no type, but all come before a command runs.
	started := false
	beforeRun(root, func(cmd *cobra.Command) error {
		started = true
		return checkNotEmpty(cmd.Flags())
	})

	cmd, err := root.ExecuteContextC(context.Background())
	logs.FlushAll()
	switch {
	case err == nil:
		return 0
	case errors.Is(err, ErrInterrupted):
		return ExitInterrupted
	case errors.Is(err, ErrAnsweredNo):
		return ExitFailure
	}
	fmt.Fprintf(os.Stderr, "%s: %s\n", root.Name(), describe(cmd, locate(cmd, err)))
	switch _, usage := errors.AsType[usageError](err); {
	case usage || !started:
		fmt.Fprintf(os.Stderr, "See '%s --help'.\n", cmd.CommandPath())
		return ExitUsage
	case errors.Is(err, agora.ErrUnavailable):
		return ExitUnavailable
	default:
		return ExitFailure
	}
}

// beforeRun has check called just before cmd or any command below it runs.
func beforeRun(cmd *cobra.Command, check func(*cobra.Command) error) {
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			if err := check(cmd); err != nil {
				return err
			}
			return run(cmd, args)
		}
	}
	for _, sub := range cmd.Commands() {
		beforeRun(sub, check)
	}
}
