package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
)

// interrupted handles the signal that ended ctx. The work goes on unless a person
// pressed Ctrl-C and now says otherwise.
func interrupted(ctx context.Context, store connection, id string, out *screen) error {
	ask := errors.Is(context.Cause(ctx), cli.ErrInterrupted) && isTerminal(os.Stderr)
	ctx, _ = cli.Shutdown(context.WithoutCancel(ctx))
	if !ask || !confirm(ctx, "Cancel dispatch "+oneLine(action.ShortID(id))+"?") {
		out.note(howToFollow(store, id) + "\nCancel it with: " + store.self.Line("cancel", action.ShortID(id)))
		return cli.ErrInterrupted
	}
	d, err := store.DispatchCancel(ctx, agora.DispatchCancelParams{ID: id})
	switch {
	case err != nil:
		return fmt.Errorf("%w\n%s", err, howToFollow(store, id))
	case d.Status == agora.Cancelled:
		out.note("Cancelled.")
	default:
		out.note("It had already ended. " + howToFollow(store, id))
	}
	return cli.ErrInterrupted
}

// confirm asks a question on the terminal, which stdin need not be. Only a yes is true.
func confirm(ctx context.Context, question string) bool {
	device := "/dev/tty"
	if runtime.GOOS == "windows" {
		device = "CONIN$"
	}
	keyboard, err := os.Open(device)
	if err != nil {
		return false
	}
	fmt.Fprintf(os.Stderr, "%s [y/N] ", question)
	answer := make(chan string, 1)
	go func() {
		defer keyboard.Close()
		line, _ := bufio.NewReader(keyboard).ReadString('\n')
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case word := <-answer:
		return word == "y" || word == "yes"
	case <-ctx.Done():
		fmt.Fprintln(os.Stderr)
		return false
	}
}
