package hub

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

// DispatchFollow reads a dispatch's log from a cursor to its end.
func (c *Caller) DispatchFollow(ctx context.Context, p agora.DispatchFollowParams) iter.Seq2[[]agora.Event, error] {
	return func(yield func([]agora.Event, error) bool) {
		feed, err := c.OpenFeed(ctx, p)
		if err != nil {
			yield(nil, err)
			return
		}
		defer feed.Close()
		for !feed.Done() {
			if events, err := feed.Next(ctx); !yield(events, err) || err != nil {
				return
			}
		}
	}
}

// Feed is a cursor in one dispatch's log. While it keeps up it is handed each
// commit's events; when it falls behind it reads them from the store.
type Feed struct {
	caller *Caller
	watch  *store.Watch
	after  int64
	state  *record // the newest known
}

// OpenFeed checks that the caller may read the log, and returns a cursor in it.
// The caller must Close it.
func (c *Caller) OpenFeed(ctx context.Context, p agora.DispatchFollowParams) (*Feed, error) {
	if err := admit(c, agora.ScopeClient, "", p); err != nil {
		return nil, err
	}
	watch := c.hub.db.Watch(p.ID)
	r, err := c.visibleRecord(ctx, p.ID)
	if errors.Is(err, agora.ErrNotFound) && p.After > 0 {
		err = errPruned(p.ID) // a cursor comes only from a log that was there
	} else if err == nil && p.After > r.lastEvent {
		err = agora.Invalidf("after", "is %d, but the log of %s has %d events", p.After, p.ID, r.lastEvent)
	}
	if err != nil {
		watch.Close()
		return nil, err
	}
	return &Feed{caller: c, watch: watch, after: p.After, state: r}, nil
}

// Close releases the feed.
func (f *Feed) Close() { f.watch.Close() }

// Done reports whether the dispatch has ended and all its events have been read.
func (f *Feed) Done() bool { return f.state.status.Terminal() && f.after >= f.state.lastEvent }

// Next waits for more events and returns at least one. It must not be called once Done.
func (f *Feed) Next(ctx context.Context) ([]agora.Event, error) {
	var events []agora.Event
	err := f.caller.grant.check(f.caller.hub.db)
	for len(events) == 0 && err == nil {
		if f.after < f.state.lastEvent {
			events, err = f.readStored(ctx)
		} else if err = f.caller.hold(ctx, f.watch, nil); err == nil {
			events, err = f.takeNews(ctx)
		}
	}
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(events, func(e agora.Event) bool { return e.Type == agora.EventFinished }); i >= 0 {
		outcome, err := f.state.currentOutcome()
		if err != nil {
			return nil, err
		}
		events[i].Outcome = &outcome
	}
	f.after = events[len(events)-1].Seq
	return events, nil
}

// takeNews returns a copy of the published events that continue from the cursor.
func (f *Feed) takeNews(ctx context.Context) ([]agora.Event, error) {
	news, missed := f.watch.Take()
	if missed {
		r, err := f.caller.hub.reread(ctx, f.state)
		if err == nil {
			f.state = r
		}
		return nil, err
	}
	var events []agora.Event
	for _, n := range news {
		r := n.(*record)
		if r.events[0].Seq == f.after+int64(len(events))+1 {
			events = append(events, r.events...)
		}
		if r.lastEvent > f.state.lastEvent {
			f.state = r
		}
	}
	return events, nil
}

var selectEvents = store.SQL(`SELECT body FROM events WHERE dispatch = ` + seqOfID + `
	AND last_event > ? AND last_event <= ? ORDER BY last_event LIMIT 256`)

// readStored returns the next stretch of the log, no further than f.state knows of.
func (f *Feed) readStored(ctx context.Context) ([]agora.Event, error) {
	var runs [][]byte
	size := 0
	err := f.caller.hub.db.Reader(ctx).Query(selectEvents, func(row store.Row) error {
		if err := store.Append(&runs)(row); err != nil {
			return err
		}
		if size += len(runs[len(runs)-1]); size > 256<<10 {
			return store.ErrEnough
		}
		return nil
	}, f.state.id, f.after, f.state.lastEvent)
	if err != nil {
		return nil, err
	}
	if len(runs) == 0 {
		return nil, errPruned(f.state.id)
	}
	var events []agora.Event
	for _, body := range runs {
		var run []agora.Event
		if err := agora.DecodeJSON(body, &run); err != nil {
			return nil, Damaged("the log of "+f.state.id, err)
		}
		events = append(events, run...)
	}
	return events[f.after+1-events[0].Seq:], nil
}
