package bridge

// SessionEventKind says what a [SessionEvent] records, and which fields it sets.
type SessionEventKind string

// What happens in a session, in one form for every version of DSH.
const (
	SessionTurnStart SessionEventKind = "turn_start"
	// SessionThinking has one whole block of reasoning in Text.
	SessionThinking SessionEventKind = "thinking"
	// SessionText has the next piece of a reply in Text, as it is written.
	SessionText SessionEventKind = "text"
	// SessionReply ends one reply of the model: Text, Model and Usage. Its text has
	// been given in pieces, but is what counts if DSH had to ask the model again.
	SessionReply SessionEventKind = "reply"
	// SessionToolCall has Tool, CallID and the JSON arguments in Text.
	SessionToolCall SessionEventKind = "tool_call"
	// SessionToolResult has Tool, CallID, Text and IsError.
	SessionToolResult SessionEventKind = "tool_result"
	// SessionTurnEnd has Reason, and Err unless that is "completed".
	SessionTurnEnd SessionEventKind = "turn_end"
	// SessionIdle ends the work on a prompt: its turn is over, as are its subagents
	// and the turns that their reports started, or else a user has taken over.
	// A background job that ends later starts another turn.
	SessionIdle SessionEventKind = "idle"

	// sessionFailed is how [Session.Next] learns of an error.
	sessionFailed SessionEventKind = "failed"
)

// SessionEvent is one thing that happened in a [Session].
type SessionEvent struct {
	Kind SessionEventKind
	// Subagent is the id of the subagent's session in which it happened. Only
	// replies and tool calls are reported from those.
	Subagent   string
	Turn, Step int

	Text         string
	Tool, CallID string
	IsError      bool
	Model        string
	// Usage is nil when the model's provider reported none.
	Usage  *TokenUsage
	Reason string
	Err    error
}

// TurnError is the Err of a turn that DSH ended with an error of its own.
type TurnError struct {
	// Code is DSH's, such as "AUTH" or "NO_ADAPTER".
	Code, Message string
}

func (e *TurnError) Error() string {
	return "the turn in DSH failed with " + e.Code + ": " + e.Message
}

// TokenUsage is what one reply cost. Input includes cached tokens, and Output
// includes reasoning.
type TokenUsage struct {
	Input, Output int64
}
