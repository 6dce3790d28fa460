package dsh

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/agora/agora/pkg/testkit/check"
)

// Gate holds back the replies that name it in [Reply.Hold].
type Gate struct {
	Name string

	reached, released, dropped latch
}

// Release lets the replies go on, now and from now on.
func (g *Gate) Release() { g.released.open() }

// AwaitReached waits until a reply is held.
func (g *Gate) AwaitReached(t testing.TB) {
	t.Helper()
	g.reached.await(t, "no reply reached the gate")
}

// AwaitDropped waits until DSH hangs up on a held reply.
func (g *Gate) AwaitDropped(t testing.TB) {
	t.Helper()
	g.dropped.await(t, "DSH did not hang up on the held reply")
}

// pass reports whether the gate was released before the request ended.
func (g *Gate) pass(ctx context.Context) bool {
	g.reached.open()
	select {
	case <-g.released.opened:
		return true
	case <-ctx.Done():
		g.dropped.open()
		return false
	}
}

type latch struct {
	opened chan struct{}
	open   func()
}

func newLatch() latch {
	opened := make(chan struct{})
	return latch{opened, sync.OnceFunc(func() { close(opened) })}
}

func (l latch) await(t testing.TB, complaint string) {
	t.Helper()
	select {
	case <-l.opened:
	case <-time.After(check.Patience):
		t.Fatal(complaint)
	}
}
