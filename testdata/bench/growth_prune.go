package main

import (
	"context"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/agora/agora/pkg/agora"
)

// measurePrune deletes the whole history, and times live work before and meanwhile.
func measurePrune(ctx context.Context, s *site, settings growthSettings) error {
	fmt.Fprintf(os.Stderr, "%s: pruning\n", s.dialect.kind)
	before, err := s.cycleUntil(ctx, func(runs int) bool { return runs == 10*settings.samples })
	if err != nil {
		return err
	}
	var during timings
	var over atomic.Bool
	live, ctx := errgroup.WithContext(ctx)
	live.Go(func() (err error) {
		during, err = s.cycleUntil(ctx, func(int) bool { return over.Load() })
		return err
	})
	var pruned int64
	begin := time.Now()
	live.Go(func() (err error) {
		defer over.Store(true)
		pruned, err = s.pruneHistory(ctx)
		return err
	})
	if err := live.Wait(); err != nil {
		return err
	} else if pruned < int64(settings.history) {
		return fmt.Errorf("pruned %d dispatches of %d", pruned, settings.history)
	}
	printPrune(os.Stdout, pruned, time.Since(begin), before, during)
	return nil
}

func (s *site) cycleUntil(ctx context.Context, enough func(runs int) bool) (all timings, err error) {
	for len(all) == 0 || !enough(len(all)) {
		times, err := s.cycle(ctx)
		if err != nil {
			return nil, err
		}
		all = append(all, times)
	}
	return all, nil
}

func (s *site) pruneHistory(ctx context.Context) (total int64, err error) {
	var p agora.PruneParams
	for more := true; more; more = p.Cursor != "" {
		var pruned agora.Pruned
		p.OlderThanSeconds = max(1, int64(time.Since(s.loadedAt).Seconds()))
		if _, err := s.post(ctx, "admin", "/api/prune", p, &pruned); err != nil {
			return total, err
		}
		total, p.Cursor = total+pruned.Dispatches, string(pruned.NextCursor)
	}
	return total, nil
}
