package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
)

// view decides what a dispatch's log puts on stdout.
type view interface {
	show(agora.Event) error
	// finish is called once, after the last event.
	finish(agora.Outcome) error
}

// answerView returns the view that suits stdout.
func answerView(ctx context.Context, store agora.Follower, id string, out *screen) view {
	if cli.IsTerminal(os.Stdout) {
		return &liveText{out: out}
	}
	return &finalAnswer{ctx: ctx, store: store, log: agora.DispatchFollowParams{ID: id}, out: out}
}

// finalAnswer prints the answer, unaltered, only if the work completed.
type finalAnswer struct {
	ctx   context.Context
	store agora.Follower
	out   *screen
	// log is where the current attempt starts, and textBytes how much it has said.
	log       agora.DispatchFollowParams
	textBytes int
}

func (v *finalAnswer) show(e agora.Event) error {
	switch e.Type {
	case agora.EventStarted:
		v.log.After, v.textBytes = e.Seq, 0
	case agora.EventText:
		v.textBytes += len(e.Text)
	}
	return nil
}

func (v *finalAnswer) finish(o agora.Outcome) error {
	answer := o.Answer()
	switch cut := o.ResultEnvelope != nil && o.ResultEnvelope.Truncated; {
	case o.Status != agora.Completed:
		return nil
	case cut && v.textBytes > len(answer):
		return v.writeFromLog()
	case cut:
		v.out.note("warning: the answer was too long, and only its start was stored")
	}
	if answer == "" {
		return nil
	}
	return v.out.write(strings.TrimSuffix(answer, "\n") + "\n")
}

// writeFromLog reads the text again, since all of it may be too much to hold.
func (v *finalAnswer) writeFromLog() error {
	var last string
	for events, err := range agora.Follow(v.ctx, v.store, v.log, nil) {
		if err != nil {
			return err
		}
		for _, e := range events {
			if e.Type != agora.EventText || e.Text == "" {
				continue
			}
			if err := v.out.write(e.Text); err != nil {
				return err
			}
			last = e.Text
		}
	}
	if strings.HasSuffix(last, "\n") {
		return nil
	}
	return v.out.write("\n")
}

// liveText prints the answer as the agent writes it.
type liveText struct {
	out     *screen
	written bool // by the current attempt
}

func (v *liveText) show(e agora.Event) error {
	switch {
	case e.Type == agora.EventStarted && e.Attempt > 1:
		v.written = false
		v.out.endLine()
		return v.out.write(fmt.Sprintf("--- attempt %d: the one above was lost, and the answer starts again ---\n", e.Attempt))
	case e.Type == agora.EventText:
		v.written = true
		return v.out.write(action.Sanitize(e.Text))
	default:
		return nil
	}
}

func (v *liveText) finish(o agora.Outcome) error {
	if v.written {
		return nil
	}
	return v.out.write(action.Sanitize(o.Answer())) // not every worker streams
}

// finalDispatch prints the dispatch as JSON once it has ended.
type finalDispatch struct {
	ctx   context.Context
	store connection
	id    string
}

func (*finalDispatch) show(agora.Event) error { return nil }

func (v *finalDispatch) finish(agora.Outcome) error {
	d, err := agora.Resend(v.ctx, func() (agora.Dispatch, error) {
		return v.store.DispatchGet(v.ctx, agora.DispatchGetParams{ID: v.id})
	}, agora.Retryable)
	if err != nil {
		return err
	}
	return cli.PrintJSON(d)
}

// eventLines prints each event as a line of JSON.
type eventLines struct{ out *screen }

func (v eventLines) show(e agora.Event) error { return v.out.write(string(agora.ObjectOf(e)) + "\n") }

func (eventLines) finish(agora.Outcome) error { return nil }
