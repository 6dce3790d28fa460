package cli

import (
	"context"
	"fmt"
	"os"

	"golang.org/x/term"
)

// IsTerminal reports whether f is a terminal.
func IsTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// AskSecret reads a line from the terminal on stdin without showing it. If ctx
// ends first, the terminal is left as it was.
func AskSecret(ctx context.Context, prompt string) ([]byte, error) {
	terminal := int(os.Stdin.Fd())
	state, err := term.GetState(terminal)
	if err != nil {
		return nil, err
	}
	fmt.Fprint(os.Stderr, prompt)
	defer fmt.Fprintln(os.Stderr)
	defer func() { _ = term.Restore(terminal, state) }()
	return Await(ctx, func() ([]byte, error) { return term.ReadPassword(terminal) })
}

// Await returns what read does, unless ctx ends first. A read of stdin cannot be
// taken back, so the program should then end.
func Await(ctx context.Context, read func() ([]byte, error)) ([]byte, error) {
	var data []byte
	done := make(chan error, 1)
	go func() {
		var err error
		data, err = read()
		done <- err
	}()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case err := <-done:
		return data, err
	}
}
