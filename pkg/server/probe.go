package server

import (
	"context"
	"sync"
	"time"

	"github.com/agora/agora/pkg/agora"
)

// probeFreshness is how long a probe's answer is reused.
const probeFreshness = 250 * time.Millisecond

var errStalled error = agora.Errorf(agora.ErrUnavailable, "the store is unavailable: its database is not answering")

// probe asks the store one question for any number of callers. It has at most
// one query open, and a query that hangs holds nobody up for long.
type probe[T any] struct {
	ask func(context.Context) (T, error)
	// A query is waited for until it is as old as patience. From then on the answer
	// before it stands in, and from the age of stall the answer is errStalled.
	patience, stall time.Duration

	mu              sync.Mutex
	asking          chan struct{} // nil, or closed when the open query ends
	asked, answered time.Time
	answer          T
	err             error
}

// newReadiness answers well within the second that a load balancer allows, even
// while its query waits behind a busy server's other work.
func newReadiness(ready func(context.Context) error) *probe[agora.None] {
	return &probe[agora.None]{
		patience: 300 * time.Millisecond, stall: 10 * time.Second,
		ask: func(ctx context.Context) (agora.None, error) { return agora.None{}, ready(ctx) },
	}
}

func (s *Server) ready() error {
	_, err := s.readiness.get()
	return err
}

// newStats never passes old figures off as new, and gives up before a scraper does.
func (s *Server) newStats() *probe[agora.Stats] {
	const patience = 3 * time.Second
	return &probe[agora.Stats]{
		patience: patience, stall: patience,
		ask: func(ctx context.Context) (agora.Stats, error) { return s.As(agora.Admin()).Stats(ctx, agora.None{}) },
	}
}

func (p *probe[T]) get() (answer T, err error) {
	if done, deadline := p.refresh(); done != nil {
		select {
		case <-done:
		case <-time.After(time.Until(deadline)):
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.asking != nil && time.Since(p.asked) >= p.stall {
		return answer, errStalled
	}
	return p.answer, p.err
}

// refresh starts a query if one is due, and returns the open one, if any.
func (p *probe[T]) refresh() (done <-chan struct{}, deadline time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.asking == nil && time.Since(p.answered) >= probeFreshness {
		p.asking, p.asked = make(chan struct{}), time.Now()
		go p.query()
	}
	return p.asking, p.asked.Add(p.patience)
}

func (p *probe[T]) query() {
	answer, err := p.ask(context.Background())
	p.mu.Lock()
	defer p.mu.Unlock()
	close(p.asking)
	p.asking, p.answered, p.answer, p.err = nil, time.Now(), answer, err
}
