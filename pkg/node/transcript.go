package node

import (
	"strings"
	"sync"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/mend"
	"github.com/agora/agora/pkg/runtime"
)

// transcript turns what a runtime emits into the answer, and into events that the store accepts.
type transcript struct {
	queue *eventQueue

	mu       sync.Mutex
	closed   bool
	streamed bool // some text was emitted
	filter   evidenceFilter
	answer   strings.Builder // one byte past the limit at most, which marks it as cut
}

// Emit takes an event of any size, until the transcript is closed.
func (t *transcript) Emit(e agora.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return
	}
	e.Text = mend.Text(e.Text)
	switch e.Type {
	case agora.EventText:
		t.write(e)
	case agora.EventThinking:
		t.addInPieces(e)
	default:
		// Pieces of a tool call would read as so many calls.
		e.Text = agora.Clip(e.Text, agora.MaxEventBytes)
		// Mended only on the wire, they would outgrow the size that was counted.
		e.Tool, e.CallID, e.Reason = mend.Text(e.Tool), mend.Text(e.CallID), mend.Text(e.Reason)
		if e.Progress != nil {
			e.Progress = new(e.Progress.Clipped())
		}
		t.queue.add(e)
	}
}

func (t *transcript) write(e agora.Event) {
	t.streamed = t.streamed || e.Text != ""
	e.Text = t.filter.write(e.Text)
	t.show(e)
	if t.filter.holding() > agora.MaxAnswerBytes {
		t.show(runtime.Text(t.filter.flush())) // too long for a block, so it is plain text
	}
}

func (t *transcript) show(e agora.Event) {
	room := agora.MaxAnswerBytes + 1 - t.answer.Len()
	extend(&t.answer, e.Text[:min(len(e.Text), room)])
	t.addInPieces(e)
}

func (t *transcript) addInPieces(e agora.Event) {
	for rest := e.Text; rest != ""; rest = rest[len(e.Text):] {
		e.Text = agora.Clip(rest, agora.MaxEventBytes)
		t.queue.add(e)
	}
}

// close returns the answer and the inside of its evidence block. final is
// [runtime.Result.Answer].
func (t *transcript) close(final string) (answer, block string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.closed = true
	t.queue.hold()
	if final = mend.Text(final); !t.streamed {
		t.write(runtime.Text(final))
		final = ""
	}
	t.show(runtime.Text(t.filter.flush()))

	answer, filter := t.answer.String(), &t.filter
	if final != "" {
		var own evidenceFilter
		if answer = own.write(final) + own.flush(); own.found {
			filter = &own
		}
	}
	if filter.found && len(answer) <= agora.MaxAnswerBytes {
		answer = strings.TrimSpace(answer)
	}
	return answer, filter.block
}

// extend adds to text that comes in many pieces. Grow doubles the room, where a
// bare write adds a quarter and so copies a long text several times as often.
func extend(b *strings.Builder, piece string) {
	b.Grow(len(piece))
	b.WriteString(piece)
}
