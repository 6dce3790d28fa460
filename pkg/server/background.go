package server

import (
	"context"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
)

// Every server on a database runs these loops. They lock what they change, so
// there is no leader.

const pruneEvery = time.Minute

// every runs pass until ctx ends, and logs when it starts and stops failing.
func (s *Server) every(ctx context.Context, period time.Duration, task string, pass func(context.Context) error) {
	ticker := time.NewTicker(period)
	defer ticker.Stop()
	for failing := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		err := pass(ctx)
		switch {
		case ctx.Err() != nil:
			return
		case err != nil && !failing:
			s.logger.Error("a background task is failing", "task", task, "error", err, "cause", agora.Public(err).Cause)
		case err == nil && failing:
			s.logger.Info("a background task works again", "task", task)
		}
		failing = err != nil
	}
}

// Sweep takes back the leases that have run out. Serve does so every second.
func (s *Server) Sweep(ctx context.Context) error {
	swept, err := s.hub.Sweep(ctx)
	if swept != (hub.Swept{}) {
		s.metrics.Expired(swept.Dispatches, swept.Deliveries)
		s.logger.Warn("leases ran out", "dispatches", swept.Dispatches, "deliveries", swept.Deliveries)
	}
	return err
}

// Sample brings the overview's series up to date. Serve does so about every second.
func (s *Server) Sample(ctx context.Context) error { return s.hub.Sample(ctx) }

// ApplyRetention prunes the work that the retention setting no longer keeps.
// With that setting, Serve does so every minute.
func (s *Server) ApplyRetention(ctx context.Context) error {
	deleted, err := s.hub.ApplyRetention(ctx, s.settings.Retention)
	if deleted > 0 {
		s.logger.Info("pruned finished work", "dispatches", deleted, "retention", s.settings.Retention)
	}
	return err
}
