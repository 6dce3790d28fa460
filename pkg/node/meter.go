package node

import (
	"fmt"
	"math"
	"sync"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/runtime"
)

// meter keeps what an attempt is known to have spent. An error from it is the limit that was crossed.
type meter struct {
	limits agora.Limits

	mu    sync.Mutex
	calls int64 // that were emitted
	usage agora.Usage
}

func (m *meter) countCall() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.calls++
	return m.check()
}

// record takes the agent's figures, and returns all that is known. One that it
// leaves out, or that is out of range, stays as it was.
func (m *meter) record(u agora.Usage) (agora.Usage, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	update(&m.usage.InputTokens, u.InputTokens)
	update(&m.usage.OutputTokens, u.OutputTokens)
	update(&m.usage.TotalTokens, u.TotalTokens)
	update(&m.usage.CostUSD, u.CostUSD)
	update(&m.usage.ToolCalls, u.ToolCalls)
	known := m.usage
	if m.calls > orZero(known.ToolCalls) {
		known.ToolCalls = new(m.calls)
	}
	return known, m.check()
}

func (m *meter) check() error {
	u := &m.usage
	tokens := max(orZero(u.TotalTokens), orZero(u.InputTokens)+orZero(u.OutputTokens))
	if limit := m.limits.MaxTokens; limit > 0 && tokens > limit {
		return runtime.Fail(agora.FailTokenLimit, fmt.Errorf("the agent used at least %d tokens, past the dispatch's limit of %d", tokens, limit))
	}
	if limit := m.limits.MaxToolCalls; limit > 0 && max(m.calls, orZero(u.ToolCalls)) > limit {
		return runtime.Fail(agora.FailToolCallLimit, fmt.Errorf("the agent made more tool calls than the dispatch's limit of %d", limit))
	}
	return nil
}

// update copies a figure, which the runtime may go on changing. Two that it takes can be added.
func update[T int64 | float64](known **T, reported *T) {
	if reported != nil && *reported >= 0 && *reported <= math.MaxInt64/2 {
		*known = new(*reported)
	}
}

func orZero(n *int64) int64 {
	if n == nil {
		return 0
	}
	return *n
}
