package server

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestProbesShareQueries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var queries atomic.Int32
		p := newReadiness(func(context.Context) error {
			queries.Add(1)
			time.Sleep(time.Millisecond)
			return nil
		})
		var callers sync.WaitGroup
		for range 50 {
			callers.Go(func() {
				for start := time.Now(); time.Since(start) < time.Second; time.Sleep(10 * time.Millisecond) {
					if _, err := p.get(); err != nil {
						t.Error(err)
					}
				}
			})
		}
		callers.Wait()
		if got := queries.Load(); got != 4 {
			t.Errorf("a second of probes made %d queries, want 4", got)
		}
	})
}

func TestASlowStoreIsReadyAndAHungOneIsNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		answers := make(chan error)
		s := &Server{readiness: newReadiness(func(context.Context) error { return <-answers })}
		expect := func(when string, want error) {
			t.Helper()
			start := time.Now()
			if err := s.ready(); !errors.Is(err, want) || time.Since(start) > time.Second/2 {
				t.Fatalf("%s: %v after %s, want %v at once", when, err, time.Since(start), want)
			}
		}
		answer := func(err error) {
			answers <- err
			synctest.Wait()
		}
		expect("while the query waits its turn", nil)
		time.Sleep(9 * time.Second)
		expect("while it still waits", nil)
		time.Sleep(time.Second)
		expect("once it has hung", errStalled)

		down := errors.New("down")
		answer(down)
		expect("after a failure", down)
		time.Sleep(time.Second)
		expect("while the next query waits", down)
		answer(nil)
		expect("after a success", nil)
	})
}
