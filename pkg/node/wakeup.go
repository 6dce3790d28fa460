package node

import (
	"context"
	"time"
)

// wakeup tells one loop that there is something to do. Rings that come while
// the loop is busy count as one.
type wakeup chan struct{}

func newWakeup() wakeup { return make(wakeup, 1) }

func (w wakeup) ring() {
	select {
	case w <- struct{}{}:
	default:
	}
}

// wait returns after a ring or after limit. It returns false once ctx has ended.
func (w wakeup) wait(ctx context.Context, limit time.Duration) bool {
	select {
	case <-w:
	case <-time.After(limit):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
