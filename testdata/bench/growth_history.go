package main

import (
	"context"
	"time"

	"github.com/agora/agora/pkg/agora"
)

// The seed is the part of a history that goes through the product. Its first
// dispatches are rare ones, and a long history is copies of the rest. So a list
// that finds the rare ones by walking back through history is slow.
const (
	seedSize = 1000
	rareEach = 30
	rareSize = len(rareWork) * rareEach

	// timedNode is a busy node, on which new work runs.
	timedNode = "n1"
)

type work struct {
	client, node string
	status       agora.Status
}

var (
	rareWork = [...]work{
		{"quiet", "n1", agora.Completed},
		{"a", "quiet", agora.Completed},
		{"a", "n3", agora.Completed}, // both are busy, but not together
		{"c", "n2", agora.Failed},    // both are busy, but never fail again
	}
	usualWork = []work{
		{"a", "n1", agora.Completed}, {"a", "n2", agora.Completed}, {"b", "n1", agora.Completed},
		{"b", "n3", agora.Completed}, {"c", "n2", agora.Completed}, {"c", "n3", agora.Completed},
	}
	// Each of these is one dispatch in 31.
	unluckyWork = []work{{"a", "n1", agora.Failed}, {"b", "n3", agora.Failed}, {"b", "n1", agora.Cancelled}}
)

func seedWork(i int) work {
	switch {
	case i < rareSize:
		return rareWork[i/rareEach]
	case i%31 < len(unluckyWork):
		return unluckyWork[i%31]
	}
	return usualWork[i%len(usualWork)]
}

// load gives an empty store its history, and then some unfinished work.
func (s *site) load(ctx context.Context, history int) error {
	for _, client := range []string{"a", "b", "c", "quiet"} {
		var issued agora.IssuedCredential
		if _, err := s.post(ctx, "admin", "/api/client-tokens", agora.CredentialIssueParams{Client: client}, &issued); err != nil {
			return err
		}
		s.tokens[client] = issued.Token
	}
	for _, node := range []string{"n1", "n2", "n3", "quiet", "slow"} {
		if err := s.register(ctx, node); err != nil {
			return err
		}
	}
	if err := s.exec(ctx, s.dialect.keepUnanalyzed); err != nil {
		return err
	}
	for i := range seedSize {
		if err := s.runWork(ctx, seedWork(i), i%10 == 0); err != nil {
			return err
		}
	}
	if err := s.stopped(ctx, func() error { return s.multiply(ctx, history) }); err != nil {
		return err
	}
	s.loadedAt = time.Now()
	return s.addUnfinished(ctx)
}

// runWork takes one dispatch from its creation to its end.
func (s *site) runWork(ctx context.Context, w work, withDelivery bool) error {
	if _, err := s.create(ctx, w.client, w.node); err != nil {
		return err
	}
	d, _, err := s.claim(ctx, w.node)
	switch {
	case err != nil:
	case w.status == agora.Cancelled:
		_, err = s.post(ctx, w.client, "/api/runtime-dispatches/"+d.ID+"/cancel", agora.DispatchCancelParams{}, &d)
	case w.status == agora.Failed || !withDelivery:
		_, err = s.complete(ctx, d, w.status, nil)
	default:
		if _, err = s.complete(ctx, d, w.status, agora.ObjectOf(map[string]string{"text": prose(200)})); err == nil {
			err = s.deliver(ctx, w.node)
		}
	}
	return err
}

// addUnfinished leaves a page of claimed and a page of pending work on the slow node.
func (s *site) addUnfinished(ctx context.Context) error {
	for range 2 * shortPage {
		if _, err := s.create(ctx, "a", "slow"); err != nil {
			return err
		}
	}
	for range shortPage {
		d, _, err := s.claim(ctx, "slow")
		if err != nil {
			return err
		}
		s.running = append(s.running, d)
	}
	return nil
}

// enqueue adds pending work of two clients.
func (s *site) enqueue(ctx context.Context, count int) error {
	return inParallel(ctx, count, func(ctx context.Context, i int) error {
		_, err := s.create(ctx, []string{"a", "b"}[i%2], timedNode)
		return err
	})
}
