package bridge

import (
	"context"
	"encoding/json"
	"time"
)

// Guard decides whether a tool call may run, in every session and subagent.
// The call is also denied when the program is down or does not answer in time.
type Guard struct {
	// Name is required, and unique among the guards.
	Name string `json:"name"`
	// Tools limits the guard to these tools; calls of others never leave DSH.
	// Empty means every tool.
	Tools []string `json:"tools"`
	// Marker, a relative path, limits the guard to the sessions whose folder holds
	// it, to their subagents, and to those under [Host.GuardFolder]. It is looked
	// for once a turn. Nothing leaves DSH for any other session.
	Marker string `json:"marker"`
	// Harmless are the tools that may run when the program cannot be asked, except
	// under [Host.GuardFolder].
	Harmless []string `json:"harmless"`
	// Timeout is 5 seconds by default. It bounds Check and Turn.
	Timeout time.Duration `json:"-"`
	// Check allows the call by returning nil. The model is shown an error.
	Check func(ctx context.Context, call Call, use ToolUse) error `json:"-"`
	// Turn, if set, follows the turns of each guarded session that is no subagent's.
	// Its calls for a session come in order, and tool calls wait for them. The model
	// is given what it returns, and at [TurnStopping] that keeps the turn going.
	Turn func(ctx context.Context, call Call, phase TurnPhase) string `json:"-"`
}

// ToolUse is a tool call that a [Guard] is asked about.
type ToolUse struct {
	Tool string `json:"tool"`
	// Arguments are as the model wrote them: nothing has checked them yet.
	Arguments json.RawMessage `json:"arguments"`
	// Nested says that another tool, such as run_code, made the call.
	Nested bool `json:"nested"`
}

// TurnPhase is a moment in a turn.
type TurnPhase string

// The values of [TurnPhase].
const (
	TurnStarted  TurnPhase = "started"
	TurnStopping TurnPhase = "stopping" // the model is done; a turn that fails or is cancelled skips it
	TurnEnded    TurnPhase = "ended"
)

// GuardFolder makes a guard with a Marker also cover the sessions in or below
// dir, in place of the last such folder. That holds while the program is down.
func (h *Host) GuardFolder(ctx context.Context, guard, dir string) error {
	return h.peer.call(ctx, "guard-folder/"+guard, h.Abs(dir), nil)
}

type turnRequest struct {
	Phase  TurnPhase `json:"phase"`
	Format int       `json:"format"`
}

func (g Guard) serve(host *Host) {
	handleCall(host, "guard/"+g.Name, func(ctx context.Context, call Call, use ToolUse) (struct{}, error) {
		return struct{}{}, g.Check(ctx, call, use)
	})
	handleCall(host, "guard-turn/"+g.Name, func(ctx context.Context, call Call, in turnRequest) (sessionRequest, error) {
		return sessionRequest{Text: g.Turn(ctx, call, in.Phase), Source: host.PromptSource(in.Format)}, nil
	})
}
