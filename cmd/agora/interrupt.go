package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/agora/agora/cmd/internal/cli"
)

// stored is a dispatch or a run, which goes on without the command that watches it.
type stored struct {
	noun, id       string
	follow, cancel string // commands to suggest
	// stop cancels it, unless it has ended.
	stop func(context.Context) (cancelled bool, err error)
}

func (w stored) howToFollow() string {
	return "The " + w.noun + " was not cancelled. Follow it with: " + w.follow
}

// interrupted handles the signal that ended ctx. The work goes on unless a person
// pressed Ctrl-C and now says otherwise.
func interrupted(ctx context.Context, work stored, out *screen) error {
	ask := errors.Is(context.Cause(ctx), cli.ErrInterrupted)
	ctx, _ = cli.Shutdown(context.WithoutCancel(ctx))
	if !ask || !confirm(ctx, out, "Cancel "+work.noun+" "+work.id+"?") {
		out.note(work.howToFollow() + "\nCancel it with: " + work.cancel)
		return cli.ErrInterrupted
	}
	cancelled, err := work.stop(ctx)
	switch {
	case err != nil:
		return fmt.Errorf("%w\n%s", err, work.howToFollow())
	case cancelled:
		out.note("Cancelled.")
	default:
		out.note("It had already ended. " + work.howToFollow())
	}
	return cli.ErrInterrupted
}

// confirm asks a question on the terminal. Only a yes is true.
func confirm(ctx context.Context, out *screen, question string) bool {
	word, _ := askLine(ctx, out, question+" [y/N] ")
	return strings.EqualFold(word, "y") || strings.EqualFold(word, "yes")
}
