package agoraplugin

import (
	"context"
	"sync"
)

// The oldest results are forgotten past either limit.
const (
	maxEventResults     = 2048
	maxEventResultBytes = 32 << 20
)

// eventResults gives a repeated command event the first one's result. Zero is empty.
type eventResults struct {
	mu       sync.Mutex
	byKey    map[string]*eventRun
	finished []string // keys, oldest first
	bytes    int
}

type eventRun struct {
	done   chan struct{}
	result *eventResult // nil if its caller left before the end
}

func (r *eventResult) size() int { return len(r.IdempotencyKey) + len(r.Result.Text) }

// once returns the result under key, and calls run for it if nobody has. A run
// whose ctx ended was cut short, so its result is not kept.
func (e *eventResults) once(ctx context.Context, key string, run func() eventResult) (eventResult, error) {
	for ctx.Err() == nil {
		entry, first := e.enter(key)
		if first {
			defer e.leave(key, entry)
			result := run()
			if ctx.Err() == nil {
				entry.result = &result
			}
			return result, nil
		}
		select {
		case <-entry.done:
			if entry.result != nil {
				return *entry.result, nil
			}
		case <-ctx.Done():
		}
	}
	return eventResult{}, ctx.Err()
}

func (e *eventResults) enter(key string) (entry *eventRun, first bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if entry = e.byKey[key]; entry != nil {
		return entry, false
	}
	if e.byKey == nil {
		e.byKey = map[string]*eventRun{}
	}
	e.byKey[key] = &eventRun{done: make(chan struct{})}
	return e.byKey[key], true
}

func (e *eventResults) leave(key string, entry *eventRun) {
	e.mu.Lock()
	defer e.mu.Unlock()
	close(entry.done)
	if entry.result == nil {
		delete(e.byKey, key)
		return
	}
	e.finished, e.bytes = append(e.finished, key), e.bytes+entry.result.size()
	for len(e.finished) > maxEventResults || e.bytes > maxEventResultBytes {
		oldest := e.finished[0]
		e.finished, e.bytes = e.finished[1:], e.bytes-e.byKey[oldest].result.size()
		delete(e.byKey, oldest)
	}
}
