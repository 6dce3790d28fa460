package agora

import "fmt"

// EventType says what an [Event] records. Readers skip types they do not know.
type EventType string

// Events that the store writes.
const (
	// EventStarted begins an attempt. Readers discard earlier attempts' text.
	EventStarted EventType = "started"
	// EventRequeued says, in Reason, why the attempt lost its lease.
	EventRequeued EventType = "requeued"
	// EventResumed says that the attempt came back before another replaced it.
	EventResumed EventType = "resumed"
	// EventAsked carries an Ask that has been opened, and EventSettled that Ask
	// once it is settled, without its Inquiry. One that a policy settles at once
	// has only the second event, with its Inquiry.
	EventAsked   EventType = "asked"
	EventSettled EventType = "settled"
	// EventSteered carries, in Text, what the caller said to the working agent.
	EventSteered EventType = "steered"
	// EventLateResult keeps the Outcome of an attempt that had been replaced or
	// cancelled. It is the only type that can follow EventFinished.
	EventLateResult EventType = "late_result"
	// EventFinished carries the final Outcome.
	EventFinished EventType = "finished"
)

// Events that a worker reports.
const (
	EventText       EventType = "text"        // Text: the next piece of the answer
	EventThinking   EventType = "thinking"    // Text: one whole block of reasoning
	EventToolCall   EventType = "tool_call"   // Tool, CallID, and the JSON arguments in Text
	EventToolResult EventType = "tool_result" // Tool, CallID, Text, IsError
	EventTurnStart  EventType = "turn_start"
	EventTurnEnd    EventType = "turn_end" // Reason
	EventProgress   EventType = "progress" // Progress; also entered in the progress ledger
	EventUsage      EventType = "usage"    // Usage: all that the attempt is known to have spent so far
)

// Event is one entry in a dispatch's append-only log.
type Event struct {
	// Seq numbers the dispatch's events from 1, without gaps. The store sets
	// Seq, Attempt and At.
	Seq     int64     `json:"seq,omitzero"`
	Attempt int       `json:"attempt,omitzero"`
	At      Time      `json:"at,omitzero"`
	Type    EventType `json:"type"`

	Text     string        `json:"text,omitzero"`
	Tool     string        `json:"tool,omitzero"`
	CallID   string        `json:"call_id,omitzero"`
	IsError  bool          `json:"is_error,omitzero"`
	Turn     int           `json:"turn,omitzero"`
	Step     int           `json:"step,omitzero"`
	Reason   string        `json:"reason,omitzero"`
	Progress *ProgressNote `json:"progress,omitzero"`
	Usage    *Usage        `json:"usage,omitzero"`
	Ask      *Ask          `json:"ask,omitzero"`
	Outcome  *Outcome      `json:"outcome,omitzero"`
}

// Opens reports whether e makes the agent wait for an answer or a decision.
func (e *Event) Opens() bool { return e.Type == EventAsked && e.Ask != nil && e.Ask.Status == AskOpen }

// eventOverhead stands for an event's numbers and keys, so that a flood of
// empty events also reaches a limit.
const eventOverhead = 32

// Size is what e counts towards [MaxReportBytes] and [MaxLogBytes].
func (e *Event) Size() int {
	n := eventOverhead + len(e.Text) + len(e.Tool) + len(e.CallID) + len(e.Reason)
	if p := e.Progress; p != nil {
		n += len(p.Phase) + len(p.Message) + len(p.Details)
	}
	return n
}

// problem says why a worker may not report e, or returns "".
func (e *Event) problem() string {
	switch e.Type {
	case EventText, EventThinking, EventToolCall, EventToolResult, EventTurnStart, EventTurnEnd:
	case EventUsage:
		if e.Usage == nil {
			return "has no usage"
		}
	case EventProgress:
		if e.Progress == nil {
			return "has no progress"
		}
	default:
		return fmt.Sprintf("has type %.40q, which a worker cannot report", e.Type)
	}
	if e.Progress != nil {
		if err := e.Progress.Validate(); err != nil {
			return err.Error()
		}
	}
	switch {
	case e.Outcome != nil:
		return "must not have an outcome"
	case e.Ask != nil:
		return "must not have an ask"
	case len(e.Text) > MaxEventBytes:
		return fmt.Sprintf("has text longer than %d bytes", MaxEventBytes)
	}
	return ""
}
