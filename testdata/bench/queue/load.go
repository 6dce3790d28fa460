package queue

import (
	"context"
	"crypto/rand"
	"fmt"
	mathrand "math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// Producers is how many jobs are being enqueued at once.
	Producers = 64
	// maxWaiting bounds the time to drain the queue. It is twice River's workers, so none starves.
	maxWaiting = 4000
	maxJobs    = 500_000
)

type load struct {
	waiting chan struct{}  // an entry for each job that has not started
	started chan time.Time // when the latest job did
}

func newLoad() *load {
	return &load{waiting: make(chan struct{}, maxWaiting), started: make(chan time.Time, 1)}
}

func (l *load) work(prompt string) string {
	now := time.Now()
	<-l.waiting
	select {
	case l.started <- now:
	default:
	}
	return prompt
}

func (l *load) reserve(ctx context.Context) error {
	select {
	case l.waiting <- struct{}{}:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("jobs are not being started: %w", ctx.Err())
	}
}

func (l *load) enqueue(ctx context.Context, q Queue) error {
	if err := l.reserve(ctx); err != nil {
		return err
	}
	return q.Enqueue(ctx, "Please repeat "+rand.Text())
}

// flood enqueues as fast as it can, and stops the clock when the last result is stored.
func (l *load) flood(ctx context.Context, q Queue, duration time.Duration) (Report, error) {
	var jobs atomic.Int64
	var producers errgroup.Group
	begin := time.Now()
	for range Producers {
		producers.Go(func() error {
			for time.Since(begin) < duration && jobs.Load() < maxJobs {
				if err := l.enqueue(ctx, q); err != nil {
					return err
				}
				jobs.Add(1)
			}
			return nil
		})
	}
	if err := producers.Wait(); err != nil {
		return Report{}, err
	}
	for range maxWaiting { // there is room for all of these once every job has started
		if err := l.reserve(ctx); err != nil {
			return Report{}, err
		}
	}
	err := q.Settle(ctx)
	return Report{Jobs: int(jobs.Load()), Rate: float64(jobs.Load()) / time.Since(begin).Seconds()}, err
}

// trickle times one job after another, from the call that enqueues it to its start.
func (l *load) trickle(ctx context.Context, q Queue, duration time.Duration) (Report, error) {
	const warmUp, rest = 10, 4 * time.Millisecond
	var took []time.Duration
	for begin := time.Now(); time.Since(begin) < duration || len(took) <= warmUp; {
		time.Sleep(rest + mathrand.N(rest)) // at random, so as not to fall in step with a poll
		sent := time.Now()
		if err := l.enqueue(ctx, q); err != nil {
			return Report{}, err
		}
		select {
		case started := <-l.started:
			took = append(took, started.Sub(sent))
		case <-ctx.Done():
			return Report{}, fmt.Errorf("a job never started: %w", ctx.Err())
		}
	}
	timed := slices.Sorted(slices.Values(took[warmUp:]))
	return Report{Jobs: len(took), P50: timed[len(timed)/2], P99: timed[len(timed)*99/100]}, q.Settle(ctx)
}
