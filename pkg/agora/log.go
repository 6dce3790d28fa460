package agora

import (
	"context"
	"iter"
)

// DispatchFollowParams reads a dispatch's log from a cursor until it ends.
type DispatchFollowParams struct {
	ID string `json:"-" path:"id"`
	// After is the number of the last event already seen; 0 reads from the start.
	After int64 `json:"-" query:"after"`
}

// Validate reports the first bad field.
func (p DispatchFollowParams) Validate() error {
	var c checker
	c.id("id", p.ID)
	notNegative(&c, "after", p.After)
	return c.err
}

// LogPageBytes is about how much JSON a [LogPage] holds at most.
const LogPageBytes = 1 << 20

// DispatchLogParams reads a page of a dispatch's log, without waiting. Events are
// numbered without gaps, so the last n follow [Dispatch.LastEvent] - n.
type DispatchLogParams struct {
	DispatchFollowParams
	// Limit is the most events on the page. By default only [LogPageBytes] bounds it.
	Limit int `json:"-" query:"limit"`
}

// Validate reports the first bad field.
func (p DispatchLogParams) Validate() error {
	var c checker
	c.add(p.DispatchFollowParams.Validate())
	notNegative(&c, "limit", p.Limit)
	return c.err
}

// LogPage is a stretch of a dispatch's log.
type LogPage struct {
	Events []Event `json:"events"`
	// LastEvent is the number of the newest event in the log, which may be on a later page.
	LastEvent int64 `json:"last_event"`
	// Ended reports that the dispatch has ended, and that this page reaches LastEvent.
	Ended bool `json:"ended"`
}

// Follower is the part of [Service] that reads an event log.
type Follower interface {
	DispatchFollow(context.Context, DispatchFollowParams) iter.Seq2[[]Event, error]
}

// Follow reads a dispatch's log to its end through outages of the store, with
// no gap and no repeat. It tells interrupted, if not nil, of each failure that
// it is going to retry, and yields any other error.
func Follow(ctx context.Context, f Follower, p DispatchFollowParams, interrupted func(error)) iter.Seq2[[]Event, error] {
	return func(yield func([]Event, error) bool) {
		var backoff Backoff
		for {
			var failure error
			for events, err := range f.DispatchFollow(ctx, p) {
				if failure = err; err != nil {
					break
				}
				backoff = Backoff{}
				p.After = events[len(events)-1].Seq
				if !yield(events, nil) {
					return
				}
			}
			if failure == nil {
				return
			}
			if Retryable(failure) && ctx.Err() == nil {
				if interrupted != nil {
					interrupted(failure)
				}
				failure = backoff.Sleep(ctx)
			}
			if failure != nil {
				yield(nil, failure)
				return
			}
		}
	}
}
