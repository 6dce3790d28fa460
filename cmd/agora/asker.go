package main

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
)

// asker shows a log's asks, decisions and steers on stderr, and puts the asks
// that are the caller's to the person at the terminal. It puts one at a time, so
// that an answer is always to the ask above it.
type asker struct {
	store connection
	out   *screen
	// from names the agent of each dispatch, where there are several.
	from map[string]string

	waiting []*agora.Ask // the caller's open asks that have not been shown
	current *agora.Ask
	// withdraw stops asking the current one, and returns once it has.
	withdraw func()
}

func (a *asker) see(e agora.Event) {
	switch {
	case e.Opens():
		a.open(e.Ask)
	case e.Type == agora.EventSettled && e.Ask != nil:
		if i := slices.IndexFunc(a.waiting, func(ask *agora.Ask) bool { return ask.ID == e.Ask.ID }); i >= 0 {
			a.show(a.waiting[i])
		}
		a.close(e.Ask.ID)
		a.out.note("[" + action.Settlement(*e.Ask) + "]")
	case e.Type == agora.EventSteered:
		a.out.note("[the caller said: " + action.OneLine(e.Text) + "]")
	}
}

func (a *asker) open(ask *agora.Ask) {
	if ask.ForCaller() {
		a.waiting = append(a.waiting, ask)
	} else {
		a.show(ask)
	}
}

func (a *asker) close(id string) {
	a.waiting = slices.DeleteFunc(a.waiting, func(ask *agora.Ask) bool { return ask.ID == id })
	if a.current != nil && a.current.ID == id {
		a.stop()
	}
}

func (a *asker) show(ask *agora.Ask) {
	if name := a.from[ask.DispatchID]; name != "" {
		a.out.note(name + " asks:")
	}
	a.out.note(action.Sanitize(ask.Prompt()))
}

// askNext puts the next ask, if none is being put. The log is read on meanwhile,
// since an ask may be settled from elsewhere.
func (a *asker) askNext(ctx context.Context) {
	if a.current != nil || len(a.waiting) == 0 {
		return
	}
	ask := a.waiting[0]
	a.show(ask)
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	a.current, a.waiting, a.withdraw = ask, a.waiting[1:], func() {
		cancel()
		<-done
	}
	go func() {
		defer close(done)
		a.put(ctx, ask)
	}()
}

func (a *asker) stop() {
	if a.current != nil {
		a.withdraw()
		a.current = nil
	}
}

// put asks until the store has taken an answer or will take none.
func (a *asker) put(ctx context.Context, ask *agora.Ask) {
	label, placeholder := "Your answer: ", "ANSWER"
	if ask.Kind == agora.AskPermission {
		label, placeholder = "Allow it? [yes/no] ", "yes|no"
	}
	for ctx.Err() == nil {
		text, err := askLine(ctx, a.out, label)
		if errors.Is(err, io.EOF) {
			a.out.note("Waiting. Reply with: " + a.store.self.Line("reply", action.OneLine(action.ShortID(ask.DispatchID))) + " " + placeholder)
			return
		}
		if text == "" {
			continue
		}
		_, err = action.DispatchReply.Run(ctx, action.Env{Store: a.store}, action.DispatchReplyInput{DispatchID: ask.DispatchID, AskID: ask.ID, Text: text})
		if err == nil || ctx.Err() != nil {
			return
		}
		a.out.note(action.Sanitize(agora.Public(err).Message))
		if !errors.Is(err, agora.ErrInvalid) && !agora.Retryable(err) {
			return
		}
	}
}
