package main

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// request makes one request and checks its answer.
type request func(*client) error

// lastAnswerTimeout is how long past the end of a run an answer may take.
const lastAnswerTimeout = time.Minute

// timeLoad warms a server up for half the run's time, and then times it. It
// also returns the number of answers, those of the warm-up included.
func timeLoad(ctx context.Context, s *server, do request, clients int, runTime time.Duration) (sample, int, error) {
	warmUp, _, err := drive(ctx, s, do, clients, runTime/2)
	if err != nil {
		return sample{}, 0, err
	}
	before, beforeErr := s.cpuSoFar()
	latencies, elapsed, err := drive(ctx, s, do, clients, runTime)
	after, afterErr := s.cpuSoFar()
	if err := errors.Join(err, beforeErr, afterErr); err != nil {
		return sample{}, 0, err
	}
	return sample{
		rate: float64(len(latencies)) / elapsed.Seconds(),
		p50:  percentile(latencies, 50),
		p99:  percentile(latencies, 99),
		cpu:  (after - before) / time.Duration(len(latencies)),
	}, len(warmUp) + len(latencies), nil
}

// maxRequests bounds a run, however fast the server is.
const maxRequests = 200_000

// drive has each client make a request, and repeat it until runTime has passed.
// It returns the latencies, sorted, and the time to the last answer. The first
// wrong answer ends it.
func drive(ctx context.Context, s *server, do request, clients int, runTime time.Duration) ([]time.Duration, time.Duration, error) {
	connected := make([]*client, clients)
	for i := range connected {
		c, err := dial(s)
		if err != nil {
			return nil, 0, err
		}
		defer c.conn.Close()
		connected[i] = c
	}

	latencies := make([][]time.Duration, clients)
	group, ctx := errgroup.WithContext(ctx)
	begin := time.Now()
	for i, c := range connected {
		group.Go(func() error {
			if err := c.conn.SetDeadline(begin.Add(runTime + lastAnswerTimeout)); err != nil {
				return err
			}
			for range maxRequests / clients {
				sent := time.Now()
				if err := do(c); err != nil {
					return err
				}
				latencies[i] = append(latencies[i], time.Since(sent))
				if ctx.Err() != nil || time.Since(begin) > runTime {
					break
				}
			}
			return ctx.Err()
		})
	}
	err := group.Wait()
	elapsed := time.Since(begin)
	all := slices.Concat(latencies...)
	slices.Sort(all)
	return all, elapsed, err
}
