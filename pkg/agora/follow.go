package agora

import (
	"context"
	"iter"
	"math/rand/v2"
	"time"
)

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

// Backoff spaces out the retries of a [Retryable] request. It stays under a
// second, so that work resumes soon after the store does. Zero starts afresh.
type Backoff struct{ delay time.Duration }

// Sleep waits for the next try, or returns ctx's error.
func (b *Backoff) Sleep(ctx context.Context) error {
	b.delay = min(max(2*b.delay, 50*time.Millisecond), time.Second)
	select {
	case <-time.After(b.delay/2 + rand.N(b.delay/2)):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
