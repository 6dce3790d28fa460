package main

import (
	"fmt"
	"os"
	"strings"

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
func answerView(out *screen) view {
	if isTerminal(os.Stdout) {
		return &liveText{out: out}
	}
	return &finalAnswer{out: out}
}

// finalAnswer prints the answer, unaltered, only if the work completed.
type finalAnswer struct {
	out  *screen
	text strings.Builder // of the current attempt, in case its stored answer was cut
}

func (v *finalAnswer) show(e agora.Event) error {
	switch e.Type {
	case agora.EventStarted:
		v.text.Reset()
	case agora.EventText:
		v.text.WriteString(e.Text)
	}
	return nil
}

func (v *finalAnswer) finish(o agora.Outcome) error {
	answer := o.Answer()
	switch cut := o.ResultEnvelope != nil && o.ResultEnvelope.Truncated; {
	case cut && v.text.Len() > len(answer):
		answer = v.text.String()
	case cut:
		v.out.note("warning: the answer was too long, and only its start was stored")
	}
	if o.Status != agora.Completed || answer == "" {
		return nil
	}
	return v.out.write(strings.TrimSuffix(answer, "\n") + "\n")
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
