package node

import (
	"context"

	"github.com/agora/agora/pkg/agora"
)

// sink is the [runtime.Sink] of one attempt.
type sink struct {
	node   *Node
	fence  agora.Fence
	policy agora.Policy
	// running ends when the agent must stop, or has.
	running context.Context
	stop    context.CancelCauseFunc

	transcript transcript
	meter      meter
	clock      clock
	steering   steering
}

// Emit implements [runtime.Sink]. The event that crosses a limit is logged too.
func (s *sink) Emit(e agora.Event) {
	var crossed error
	switch e.Type {
	case agora.EventToolCall:
		crossed = s.meter.countCall()
	case agora.EventUsage:
		if e.Usage == nil {
			return
		}
		var known agora.Usage
		known, crossed = s.meter.record(*e.Usage)
		e.Usage = &known
	}
	s.transcript.Emit(e)
	if crossed != nil {
		s.stop(crossed)
	}
	if e.Type == agora.EventToolCall && s.meter.limits.MaxToolCalls > 0 {
		// The limit may be one that several dispatches share, which only the store can keep.
		s.Emit(agora.Event{Type: agora.EventUsage, Usage: &agora.Usage{}})
	}
}

// Steers implements [runtime.Sink].
func (s *sink) Steers() <-chan string { return s.steering.channel() }
