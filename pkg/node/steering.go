package node

import (
	"context"
	"sync"
)

// steering hands the caller's words to the runtime, each once and in order. Its
// channel has no buffer, so that it knows which of them the runtime took.
type steering struct {
	mu      sync.Mutex
	out     chan string
	waiting []string // while there are any, a goroutine offers the first
	taken   int
	closed  bool
	offers  sync.WaitGroup
}

func (s *steering) channel() chan string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.out == nil {
		s.out = make(chan string)
	}
	return s.out
}

// add offers steers until ctx ends. It does not wait for the runtime.
func (s *steering) add(ctx context.Context, steers []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed || len(steers) == 0 {
		return
	}
	if len(s.waiting) == 0 {
		s.offers.Go(func() { s.offer(ctx, steers[0]) })
	}
	s.waiting = append(s.waiting, steers...)
}

func (s *steering) offer(ctx context.Context, text string) {
	for out, more := s.channel(), true; more; text, more = s.advance() {
		select {
		case out <- text:
		case <-ctx.Done():
			return
		}
	}
}

// advance counts the first steer as taken, and returns the next.
func (s *steering) advance() (string, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.taken++
	if s.waiting = s.waiting[1:]; len(s.waiting) == 0 {
		return "", false
	}
	return s.waiting[0], true
}

// close follows the end of add's ctx, and returns how many steers the runtime took.
func (s *steering) close() int {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.offers.Wait()
	return s.taken
}
