package main

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
)

// watch shows d's log from its start until d ends, through any outage, and
// returns an error unless d completed. If ctx ends first, it offers to cancel d.
func watch(ctx context.Context, store connection, d agora.Dispatch, out *screen, v view) error {
	w := &watcher{store: store, id: d.ID, out: out}
	outcome, err := w.follow(ctx, d, v)
	out.status("")
	if err == nil {
		err = v.finish(outcome)
	}
	out.endLine()
	switch {
	case err != nil && ctx.Err() != nil:
		return interrupted(ctx, dispatchWork(store, d.ID), out)
	case err != nil:
		return fmt.Errorf("%w\n%s", err, dispatchWork(store, d.ID).howToFollow())
	case outcome.Status == agora.Cancelled:
		return fmt.Errorf("dispatch %s was cancelled: %s", action.ShortID(d.ID), outcome.Error)
	case outcome.Status != agora.Completed:
		return fmt.Errorf("dispatch %s failed: %s%s", action.ShortID(d.ID), cmp.Or(outcome.Error, "the agent gave no reason"), remedy(outcome.Failure))
	case outcome.UnheardSteers > 0:
		out.note(outcome.UnheardNotice())
	}
	return nil
}

func remedy(f *agora.Failure) string {
	if f == nil {
		return ""
	}
	return fmt.Sprintf("\nReason: %s. %s", f.Reason, f.Remedy)
}

func dispatchWork(store connection, id string) stored {
	short := action.OneLine(action.ShortID(id))
	return stored{
		noun: "dispatch", id: short, follow: store.self.Line("follow", short), cancel: store.self.Line("cancel", short),
		stop: func(ctx context.Context) (bool, error) {
			d, err := store.DispatchCancel(ctx, agora.DispatchCancelParams{ID: id})
			return d.Status == agora.Cancelled, err
		},
	}
}

// watcher keeps the status line true while a log is read.
type watcher struct {
	store connection
	id    string
	out   *screen
	// quiet is set while no event will say how things stand: the dispatch waits
	// for a node, or the store is away. The store is then asked.
	quiet atomic.Bool
	// reporting keeps the answer to such a question from replacing later news.
	reporting sync.Mutex
}

// askEvery is how often a quiet dispatch is asked after.
const askEvery = 500 * time.Millisecond

func (w *watcher) follow(ctx context.Context, d agora.Dispatch, v view) (agora.Outcome, error) {
	var asking sync.WaitGroup
	defer asking.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	w.quiet.Store(true)
	w.reportState(d)
	asking.Go(func() { w.askWhileQuiet(ctx) })

	asks := &asker{store: w.store, out: w.out}
	defer asks.stop()
	var outcome *agora.Outcome
	for events, err := range agora.Follow(ctx, w.store, agora.DispatchFollowParams{ID: w.id}, w.reportOutage) {
		if err != nil {
			return agora.Outcome{}, err
		}
		for _, e := range events {
			if err := v.show(e); err != nil {
				return agora.Outcome{}, err
			}
			asks.see(e)
			if e.Type == agora.EventFinished {
				outcome = e.Outcome
			}
			if e.Seq > d.LastEvent {
				w.reportEvent(e)
			}
		}
		// Until the log has been caught up with, an open ask may be an old one.
		if outcome == nil && events[len(events)-1].Seq >= d.LastEvent {
			asks.askNext(ctx)
		}
	}
	if outcome == nil {
		return agora.Outcome{}, agora.Errorf(agora.ErrInternal, "the dispatch's log ended without a result")
	}
	return *outcome, nil
}

func (w *watcher) askWhileQuiet(ctx context.Context) {
	for tick := time.Tick(askEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		if !w.quiet.Load() {
			continue
		}
		if d, err := w.store.DispatchGet(ctx, agora.DispatchGetParams{ID: w.id}); err == nil {
			w.reportState(d)
		}
	}
}

func (w *watcher) reportState(d agora.Dispatch) {
	w.reporting.Lock()
	defer w.reporting.Unlock()
	if !w.quiet.Load() {
		return
	}
	w.quiet.Store(d.Status == agora.Pending)
	switch text := w.line(action.Summary(d)); {
	case d.Status.Terminal():
		w.out.status("")
	case d.Waiting != "" && d.Waiting != agora.WaitQueued:
		w.out.alert(text)
	default:
		w.out.status(text)
	}
}

func (w *watcher) reportEvent(e agora.Event) {
	if news := action.Activity(e); news != "" {
		w.reporting.Lock()
		defer w.reporting.Unlock()
		w.quiet.Store(e.Type == agora.EventRequeued)
		if e.Type == agora.EventRequeued || (e.Type == agora.EventStarted && e.Attempt > 1) {
			w.out.alert(w.line(news))
		} else {
			w.out.status(w.line(news))
		}
	}
}

func (w *watcher) reportOutage(error) {
	w.reporting.Lock()
	defer w.reporting.Unlock()
	w.quiet.Store(true)
	w.out.alert(w.line("the server is unreachable; waiting for it to come back"))
}

func (w *watcher) line(news string) string { return action.OneLine(action.ShortID(w.id)) + ": " + news }
