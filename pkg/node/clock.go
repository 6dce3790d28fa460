package node

import (
	"fmt"
	"sync"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/runtime"
)

// clock is a timer that can be paused, by several at once.
type clock struct {
	mu     sync.Mutex
	timer  *time.Timer
	due    time.Time
	left   time.Duration // while it is paused
	pauses int
}

func (c *clock) start(limit time.Duration, expire func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.due, c.timer = time.Now().Add(limit), time.AfterFunc(limit, expire)
}

// pause stops a started clock until as many calls of resume have followed.
func (c *clock) pause() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pauses++; c.pauses == 1 {
		c.timer.Stop()
		c.left = time.Until(c.due)
	}
}

func (c *clock) resume() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pauses--; c.pauses == 0 {
		c.due = time.Now().Add(c.left)
		c.timer.Reset(c.left)
	}
}

// startClock has the agent stopped at the dispatch's time limit or the node's, whichever is less.
func (s *sink) startClock() {
	limit, whose := s.node.opts.RunTimeout, "the node's run timeout"
	if asked := time.Duration(s.meter.limits.MaxSeconds) * time.Second; asked > 0 && asked <= limit {
		limit, whose = asked, "the dispatch's time limit"
	}
	s.clock.start(limit, func() {
		s.stop(runtime.Fail(agora.FailTimeLimit, fmt.Errorf("the agent was stopped at %s of %s", whose, limit)))
	})
}
