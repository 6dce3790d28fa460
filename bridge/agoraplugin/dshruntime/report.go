package dshruntime

import (
	"cmp"
	"context"
	"strings"

	"github.com/agora/agora/bridge"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/runtime"
)

// betweenReplies keeps what the model said before a tool call apart from what follows.
const betweenReplies = "\n\n"

var eventTypes = map[bridge.SessionEventKind]agora.EventType{
	bridge.SessionTurnStart:  agora.EventTurnStart,
	bridge.SessionThinking:   agora.EventThinking,
	bridge.SessionText:       agora.EventText,
	bridge.SessionToolCall:   agora.EventToolCall,
	bridge.SessionToolResult: agora.EventToolResult,
	bridge.SessionTurnEnd:    agora.EventTurnEnd,
}

// report passes a session's events on to the dispatch, and adds them up.
type report struct {
	sink runtime.Sink

	replies    []string
	spoke      bool // some text was passed on
	midReply   bool // and it was of the reply that is being written
	model      string
	tokens     *bridge.TokenUsage
	toolCalls  *int64
	lastReason string
}

// follow reads to the end of the work, or of the first turn that ends badly.
func (r *report) follow(ctx context.Context, session *bridge.Session) error {
	for {
		event, err := session.Next(ctx)
		if err != nil {
			return err
		}
		r.count(event)
		if event.Subagent == "" {
			r.pass(event)
		}
		// A subagent's calls are not passed on, and count towards the limit all the same.
		if event.Usage != nil || event.Subagent != "" && event.Kind == bridge.SessionToolCall {
			r.sink.Emit(agora.Event{Type: agora.EventUsage, Usage: new(r.usage())})
		}
		if event.Kind == bridge.SessionIdle || event.Err != nil {
			return event.Err
		}
	}
}

func (r *report) count(e bridge.SessionEvent) {
	r.toolCalls = cmp.Or(r.toolCalls, new(int64))
	if e.Kind == bridge.SessionToolCall {
		*r.toolCalls++
	}
	if e.Usage != nil {
		r.tokens = cmp.Or(r.tokens, &bridge.TokenUsage{})
		r.tokens.Input += e.Usage.Input
		r.tokens.Output += e.Usage.Output
	}
}

func (r *report) pass(e bridge.SessionEvent) {
	switch e.Kind {
	case bridge.SessionText:
		if !r.spoke {
			r.sink.Emit(runtime.Progress("response_started", 60))
		} else if !r.midReply {
			e.Text = betweenReplies + e.Text
		}
		r.spoke, r.midReply = true, true
	case bridge.SessionReply:
		r.midReply, r.model = false, cmp.Or(e.Model, r.model)
		if e.Text != "" {
			r.replies = append(r.replies, e.Text)
		}
	case bridge.SessionTurnEnd:
		r.lastReason = e.Reason
	}
	if kind, ok := eventTypes[e.Kind]; ok {
		r.sink.Emit(agora.Event{
			Type: kind, Turn: e.Turn, Step: e.Step, Text: e.Text, Tool: e.Tool, CallID: e.CallID, IsError: e.IsError, Reason: e.Reason,
		})
	}
}

func (r *report) result(sessionID string) runtime.Result {
	return runtime.Result{Answer: strings.Join(r.replies, betweenReplies), SessionID: sessionID, Reason: r.lastReason, Model: r.model, Usage: r.usage()}
}

// usage returns a copy of the sums so far.
func (r *report) usage() (u agora.Usage) {
	if r.toolCalls != nil {
		u.ToolCalls = new(*r.toolCalls)
	}
	if t := r.tokens; t != nil {
		u.InputTokens, u.OutputTokens, u.TotalTokens = new(t.Input), new(t.Output), new(t.Input+t.Output)
	}
	return u
}
