package acp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/mend"
	"github.com/agora/agora/pkg/runtime"
)

// turn makes a dispatch's events of what an agent says about one prompt. What it
// says before that is history, and is dropped.
type turn struct {
	sink runtime.Sink
	// asking ends with the job or the turn, and withdraws the open asks.
	asking     context.Context
	stopAsking context.CancelFunc

	mu         sync.Mutex
	begun      bool
	over       bool
	lastActive time.Time
	step       int  // counts the model's replies
	stepOver   bool // a tool has answered, so the model's next word starts a step
	spoke      bool // some text was passed on
	midReply   bool // and no tool was called since
	thought    strings.Builder
	words      mend.Stream
	thoughts   mend.Stream
	calls      calls
	openAsks   int
	refusal    error // the latest, unless the agent has spoken since
	undecided  error // the same for an ask that is open or was withdrawn
	meter      meter
}

func newTurn(ctx context.Context, sink runtime.Sink) *turn {
	t := &turn{sink: sink, step: 1, calls: calls{open: map[string]*call{}, closed: map[string]bool{}}}
	t.asking, t.stopAsking = context.WithCancel(ctx)
	return t
}

func (t *turn) begin(resumed bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.begun = true
	t.meter.begin(resumed)
	t.sink.Emit(runtime.Progress("prompt_accepted", 25))
	t.sink.Emit(agora.Event{Type: agora.EventTurnStart, Turn: 1})
}

func (t *turn) hasBegun() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.begun
}

// touch notes a sign of life.
func (t *turn) touch() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.lastActive = time.Now()
}

// silence is how long the agent has said nothing, with nothing to wait for.
func (t *turn) silence() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.openAsks > 0 || len(t.calls.open) > 0 {
		return 0
	}
	return time.Since(t.lastActive)
}

// update takes one session/update. Kinds that it does not know are skipped.
func (t *turn) update(u gjson.Result) {
	t.mu.Lock()
	defer t.mu.Unlock()
	kind, meta := u.Get("sessionUpdate").Str, u.Get("_meta")
	if !t.begun || t.over {
		t.meter.noteHistory(u)
		return
	}
	// A subagent's words are not the answer, though its calls and tokens count.
	own := meta.Get("parentToolCallId").Str == "" && meta.Get("claudeCode.parentToolUseId").Str == ""
	switch {
	case kind == "agent_message_chunk" && own:
		t.say(nextText(&t.words, u.Get("content")))
	case kind == "agent_thought_chunk" && own:
		t.think(nextText(&t.thoughts, u.Get("content")))
	case kind == "tool_call", kind == "tool_call_update":
		t.track(u, kind == "tool_call")
	}
	if t.meter.note(u, meta) {
		t.sink.Emit(agora.Event{Type: agora.EventUsage, Usage: new(t.meter.usage())})
	}
}

func (t *turn) emit(e agora.Event) {
	if e.Type != agora.EventThinking {
		t.endThought()
	}
	if e.Type == agora.EventToolResult {
		t.stepOver = true
	} else if t.stepOver {
		t.step, t.stepOver = t.step+1, false
	}
	e.Turn, e.Step = 1, t.step
	t.sink.Emit(e)
}

func (t *turn) say(text string) {
	if text == "" {
		return
	}
	if strings.TrimSpace(text) != "" {
		t.refusal, t.undecided = nil, nil
	}
	if !t.spoke {
		t.endThought()
		t.sink.Emit(runtime.Progress("response_started", 60))
	} else if !t.midReply {
		text = "\n\n" + text // keeps what came before a tool call apart from what follows
	}
	t.spoke, t.midReply = true, true
	t.emit(runtime.Text(text))
}

func (t *turn) think(text string) {
	if t.thought.Len()+len(text) > agora.MaxEventBytes {
		t.endThought()
	}
	t.thought.WriteString(text)
}

func (t *turn) endThought() {
	if t.thought.Len() > 0 {
		t.emit(agora.Event{Type: agora.EventThinking, Text: t.thought.String()})
		t.thought.Reset()
	}
}

// nextText is textOf for one of a stream of blocks, and returns whole characters.
func nextText(stream *mend.Stream, block gjson.Result) string {
	if text := block.Get("text"); text.Type == gjson.String {
		return stream.Next(text)
	}
	return mend.Text(textOf(block))
}

// textOf returns a content block as text. Media, which events cannot carry, leave a mark.
func textOf(block gjson.Result) string {
	switch kind := block.Get("type").Str; kind {
	case "text", "":
		return block.Get("text").Str
	case "resource_link":
		return block.Get("uri").Str
	case "resource":
		if text := block.Get("resource.text"); text.Exists() {
			return text.Str
		}
		return block.Get("resource.uri").Str
	default:
		return "[" + kind + "]"
	}
}

// end closes the turn with the outcome of its prompt, and judges it.
func (t *turn) end(response sdk.PromptResponse, promptErr error) (reason string, _ agora.Usage, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.over = true
	reason, err = t.judge(response.StopReason, promptErr)
	t.stopAsking()
	t.endThought()
	t.announceRest()
	if t.meter.settle(response.Usage) {
		t.sink.Emit(agora.Event{Type: agora.EventUsage, Usage: new(t.meter.usage())})
	}
	t.sink.Emit(agora.Event{Type: agora.EventTurnEnd, Turn: 1, Reason: reason})
	if err == nil {
		t.sink.Emit(runtime.Progress("response_completed", 90))
		t.sink.Emit(runtime.Progress("finalizing", 95))
	}
	return reason, t.meter.usage(), err
}

// judge names a turn's end as DSH does. Only a turn that ran its course succeeds.
func (t *turn) judge(stop sdk.StopReason, err error) (string, error) {
	gaveUp := cmp.Or(t.refusal, t.undecided)
	switch {
	case t.asking.Err() != nil:
		return "aborted", cmp.Or(err, context.Cause(t.asking))
	case err != nil:
		return "error", err
	case gaveUp != nil && (stop == sdk.StopReasonEndTurn || stop == sdk.StopReasonCancelled):
		return "blocked", runtime.Fail(agora.FailCallRefused, gaveUp)
	}
	switch stop {
	case sdk.StopReasonEndTurn:
		return "completed", nil
	case sdk.StopReasonMaxTokens:
		return "max-tokens", errors.New("the turn was cut off at the model's limit on output (max_tokens)")
	case sdk.StopReasonMaxTurnRequests:
		return "max-turn-requests", errors.New("the turn was cut off at the agent's limit on model requests (max_turn_requests)")
	case sdk.StopReasonRefusal:
		return "refusal", errors.New("the model refused to go on (refusal)")
	case sdk.StopReasonCancelled:
		return "aborted", errors.New("the agent cancelled its own turn")
	}
	return "error", fmt.Errorf("the turn ended for a reason that ACP does not define: %.80q", stop)
}
