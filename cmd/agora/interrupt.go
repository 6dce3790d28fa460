package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
)

// interrupted handles the signal that ended ctx. The work goes on unless a person
// pressed Ctrl-C and now says otherwise.
func interrupted(ctx context.Context, store connection, id string, out *screen) error {
	ask := errors.Is(context.Cause(ctx), cli.ErrInterrupted)
	ctx, _ = cli.Shutdown(context.WithoutCancel(ctx))
	if !ask || !confirm(ctx, out, "Cancel dispatch "+oneLine(action.ShortID(id))+"?") {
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

// confirm asks a question on the terminal. Only a yes is true.
func confirm(ctx context.Context, out *screen, question string) bool {
	word, _ := askLine(ctx, out, question+" [y/N] ")
	return strings.EqualFold(word, "y") || strings.EqualFold(word, "yes")
}
