package bridge

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// sessionEventTypes are the entries of DSH's log that [sessionRun] reads. Calls
// made by run_code were renamed from code-dispatch to ptc-dispatch.
var sessionEventTypes = []string{
	"step/start", "turn/end", "assistant/chunk", "assistant/message", "llm/retry", "tool/call", "tool/result",
	"tool/code-dispatch-start", "tool/code-dispatch", "tool/ptc-dispatch-start", "tool/ptc-dispatch",
}

// sessionRun turns what js/sessions/events.js forwards into events. It tells
// versions of DSH apart only by the shape of what arrives.
type sessionRun struct {
	events []SessionEvent

	busy       bool // there is work whose end has not been reported
	ran        bool // the prompt has reached the model, or its turn has failed
	inTurn     bool
	turn, step int
	lastError  string
	subagents  map[string]bool // those that are running
	calls      map[string]openCall
	reply      replyStream
}

// openCall is a tool call that has no result yet. The model chooses its id, and
// may give several the same.
type openCall struct {
	tool, arguments string
	unanswered      int
	sharesID        bool
}

func (r *sessionRun) take() (event SessionEvent, ok bool) {
	if len(r.events) == 0 {
		return event, false
	}
	event, r.events[0] = r.events[0], event
	r.events = r.events[1:]
	return event, true
}

func (r *sessionRun) emit(e SessionEvent) {
	if e.Subagent == "" {
		e.Turn, e.Step = r.turn, r.step
	}
	r.events = append(r.events, e)
}

func (r *sessionRun) read(notice string) {
	kind, data := gjson.Get(notice, "type").Str, gjson.Get(notice, "data")
	if r.calls == nil {
		r.calls, r.subagents, r.reply.emit = map[string]openCall{}, map[string]bool{}, r.emit
	}
	if child := gjson.Get(notice, "child").Str; child != "" {
		r.readSubagent(child, kind, data)
		return
	}
	switch kind {
	case "bridge/prompt":
		r.busy, r.ran, r.lastError = true, false, ""
	case "bridge/steer":
		r.busy = true
		r.events = slices.DeleteFunc(r.events, func(e SessionEvent) bool { return e.Kind == SessionIdle })
	case "bridge/idle":
		if len(r.subagents) == 0 {
			r.finish()
		}
	case "bridge/taken":
		clear(r.subagents)
		r.finish()
	case "bridge/lost":
		r.emit(SessionEvent{Kind: sessionFailed, Err: errors.New("DSH lost the session: " + data.Get("reason").Str)})
	case "bridge/oversize":
		r.emit(SessionEvent{Kind: sessionFailed, Err: fmt.Errorf("DSH cannot pass on an event (%s), since a message is limited to %d MiB; have the agent put long output in a file",
			data.Get("type").Str, maxFrame>>20)})
	case "agent/error":
		r.lastError = ": " + data.Get("reason").Str
	case "step/start":
		r.enterTurn(data)
		r.ran, r.step = true, int(data.Get("step").Int())
		r.reply.begin()
	case "turn/end":
		r.endTurn(data)
	default:
		r.readStep(kind, data)
	}
}

func (r *sessionRun) readStep(kind string, data gjson.Result) {
	switch kind {
	case "assistant/chunk", "agent/assistant-stream":
		r.reply.chunk(kind, data.Get("chunk"))
	case "llm/retry":
		r.reply.retry()
	case "assistant/message":
		reply := replyOf(data)
		r.reply.end(reply.Text, blocksOf(data.Get("message.content"), "reasoning"))
		r.emit(reply)
	case "tool/call", "tool/code-dispatch-start", "tool/ptc-dispatch-start":
		call := callOf(data)
		others := r.calls[call.CallID].unanswered
		r.calls[call.CallID] = openCall{tool: call.Tool, arguments: call.Text, unanswered: others + 1, sharesID: others > 0}
		r.emit(call)
	case "tool/result", "tool/code-dispatch", "tool/ptc-dispatch":
		result := resultOf(data)
		call := r.calls[result.CallID]
		result.Tool = cmp.Or(call.tool, data.Get("name").Str)
		if call.unanswered--; call.unanswered > 0 {
			r.calls[result.CallID] = call
		} else {
			delete(r.calls, result.CallID)
		}
		r.emit(result)
	}
}

func (r *sessionRun) readSubagent(id, kind string, data gjson.Result) {
	var event SessionEvent
	switch kind {
	case "subagent/start":
		r.subagents[id] = true
	case "subagent/end":
		delete(r.subagents, id)
	case "assistant/message":
		event = replyOf(data)
	case "tool/call", "tool/code-dispatch-start", "tool/ptc-dispatch-start":
		event = callOf(data)
	}
	if event.Kind != "" {
		event.Subagent = id
		r.emit(event)
	}
}

// enterTurn stands in for turn/start, which comes before DSH says whose turn it is.
func (r *sessionRun) enterTurn(data gjson.Result) {
	if !r.inTurn {
		r.busy, r.inTurn, r.turn, r.step = true, true, int(data.Get("turn").Int()), 0
		r.emit(SessionEvent{Kind: SessionTurnStart})
	}
}

func (r *sessionRun) endTurn(data gjson.Result) {
	r.enterTurn(data)
	r.reply.end("", nil)
	err := turnFailure(data.Get("reason"))
	r.inTurn, r.step, r.ran = false, 0, r.ran || err != nil
	r.emit(SessionEvent{Kind: SessionTurnEnd, Reason: data.Get("reason.kind").Str, Err: err})
}

func (r *sessionRun) finish() {
	switch {
	case !r.busy:
	case !r.ran:
		r.emit(SessionEvent{Kind: sessionFailed, Err: fmt.Errorf("%w%s", ErrNoTurn,
			cmp.Or(r.lastError, "; another plugin may have dropped it, or this version of DSH refuses its form"))})
	case r.inTurn:
		r.emit(SessionEvent{Kind: sessionFailed, Err: errors.New("DSH stopped in the middle of a turn" + r.lastError)})
	default:
		r.emit(SessionEvent{Kind: SessionIdle})
	}
	r.busy, r.inTurn = false, false
}

func turnFailure(reason gjson.Result) error {
	var why string
	switch kind := reason.Get("kind").Str; kind {
	case "completed":
		return nil
	case "error":
		return &TurnError{Code: reason.Get("error.code").Str, Message: reason.Get("error.message").Str}
	case "max-tokens":
		why = "was cut off at the model's limit on output (max-tokens)"
	case "blocked":
		why = "was blocked by a plugin"
	case "aborted":
		why = fmt.Sprintf("was aborted (%s)", cmp.Or(reason.Get("reason.reason").Str, reason.Get("reason.kind").Str))
	default:
		why = fmt.Sprintf("ended as %q", kind)
	}
	return errors.New("the turn in DSH " + why)
}

func replyOf(data gjson.Result) SessionEvent {
	message := data.Get("message")
	reply := SessionEvent{Kind: SessionReply, Text: strings.Join(blocksOf(message.Get("content"), "text"), ""), Model: message.Get("source.model").Str}
	if usage := data.Get("usage"); usage.IsObject() {
		reply.Usage = &TokenUsage{
			Input:  usage.Get("inputTokens").Int() + usage.Get("cacheReadTokens").Int() + usage.Get("cacheWriteTokens").Int(),
			Output: usage.Get("outputTokens").Int(),
		}
	}
	return reply
}

// callOf also reads a call made by run_code, whose arguments are not a string.
func callOf(data gjson.Result) SessionEvent {
	return SessionEvent{
		Kind: SessionToolCall, Tool: data.Get("name").Str, Text: data.Get("arguments").String(),
		CallID: cmp.Or(data.Get("subCallId").Str, data.Get("callId").Str),
	}
}

// resultOf finds the result in a block of the message, in the message itself
// (log format 4), or beside no message (a call made by run_code).
func resultOf(data gjson.Result) SessionEvent {
	result := data
	for _, path := range []string{"message", `content.#(type=="tool-result")`} {
		if inner := result.Get(path); inner.Exists() {
			result = inner
		}
	}
	return SessionEvent{
		Kind: SessionToolResult, Text: strings.Join(blocksOf(result.Get("content"), "text"), "\n"),
		CallID:  cmp.Or(result.Get("toolCallId").Str, result.Get("subCallId").Str),
		IsError: result.Get("isError").Bool() || data.Get("error").IsObject(),
	}
}

func blocksOf(content gjson.Result, kind string) (texts []string) {
	for _, block := range content.Array() {
		if block.Get("type").Str == kind {
			texts = append(texts, block.Get("text").Str)
		}
	}
	return texts
}
