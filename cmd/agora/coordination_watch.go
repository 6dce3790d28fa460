package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
)

// watchRun shows r's members until it ends, through any outage, prints its report,
// and returns an error unless it completed. If ctx ends first, it offers to cancel r.
func (p *program) watchRun(ctx context.Context, store connection, r action.RunState, out *screen) error {
	progress := &runProgress{out: out, asks: asker{store: store, out: out}, said: map[string]string{}}
	if !r.Status.Terminal() {
		out.note(fmt.Sprintf("Run %s (%s)", action.OneLine(action.ShortRunID(r.ID)), action.OneLine(r.Mode)))
	}
	ended := r.Status.Terminal()
	r, err := action.WatchRun(ctx, store, r, func(r action.RunState, outage error) bool {
		if !ended {
			progress.show(ctx, r, outage)
		}
		return true
	})
	progress.asks.stop()
	out.status("")
	switch work := runWork(store, r.ID); {
	case err != nil && ctx.Err() != nil:
		return interrupted(ctx, work, out)
	case err != nil:
		return fmt.Errorf("%w\n%s", err, work.howToFollow())
	case !ended && out.stdoutIsTerminal:
		out.note("")
	}
	if err := p.Print(r.Run, action.RunText(r, reportWidth())); err != nil {
		return err
	}
	return runOutcome(r.Run)
}

// runOutcome is an error if r has ended in any other way than completed.
func runOutcome(r agora.Run) error {
	if !r.Status.Terminal() || r.Status == agora.RunCompleted {
		return nil
	}
	return fmt.Errorf("run %s ended as %s: %s", action.ShortRunID(r.ID), r.Status, action.OneLine(r.StopReason))
}

func runWork(store connection, id string) stored {
	short := action.OneLine(action.ShortRunID(id))
	return stored{
		noun: "run", id: short, follow: store.self.Line("coordination", "show", "--follow", short), cancel: store.self.Line("coordination", "cancel", short),
		stop: func(ctx context.Context) (bool, error) {
			_, err := store.RunCancel(ctx, agora.RunCancelParams{ID: id})
			if errors.Is(err, agora.ErrConflict) {
				return false, nil
			}
			return true, err
		},
	}
}

// runProgress shows what members do. A terminal gets one line that is redrawn,
// and a lasting one when a member joins or ends; a pipe gets a line for each change.
type runProgress struct {
	out  *screen
	asks asker
	said map[string]string // the last line about each member
	open []*agora.Ask      // as of the state before
}

func (p *runProgress) show(ctx context.Context, r action.RunState, outage error) {
	if outage != nil {
		p.out.alert("the server is unreachable; waiting for it to come back")
		return
	}
	for _, m := range r.Members {
		doing := r.Doing(m)
		if _, read := r.Live[m.ID]; !m.Status.Terminal() && (p.out.animated || !read) {
			doing = "dispatched"
		}
		if m.Status == agora.Failed {
			doing += ": " + agora.Clip(action.OneLine(m.Error), agora.BriefPromptBytes)
		}
		if p.said[m.ID] != doing {
			p.said[m.ID] = doing
			p.out.note(action.MemberName(m) + ": " + doing)
		}
	}
	p.out.status(r.Summary())
	p.followAsks(ctx, r)
}

func (p *runProgress) followAsks(ctx context.Context, r action.RunState) {
	among := func(asks []*agora.Ask, ask *agora.Ask) bool {
		return slices.ContainsFunc(asks, func(a *agora.Ask) bool { return a.ID == ask.ID })
	}
	open := r.Asks()
	for _, ask := range p.open {
		if !among(open, ask) {
			p.asks.close(ask.ID)
		}
	}
	p.asks.from = map[string]string{}
	for _, m := range r.Members {
		p.asks.from[m.DispatchID] = action.MemberName(m)
	}
	for _, ask := range open {
		if !among(p.open, ask) {
			p.asks.open(ask)
		}
	}
	p.open = open
	p.asks.askNext(ctx)
}
