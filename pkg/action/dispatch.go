package action

import (
	"cmp"
	"context"
	"time"

	"github.com/agora/agora/pkg/agora"
)

// DispatchInput is the input of [Dispatch].
type DispatchInput struct {
	Prompt           string `json:"prompt" jsonschema_description:"The whole job. The agent sees nothing of this conversation."`
	RuntimeTargetRef string `json:"runtime_target_ref,omitzero" flag:"to" jsonschema_description:"The agent, as dsh:<node>:<agent> or by its name alone; or any:<capability> for the first free agent that has it. Left out, a dispatch goes to the default agent and a reset covers every agent."`
	WaitTime
	WorkspaceAlias       string   `json:"workspace_alias,omitzero" flag:"workspace" jsonschema_description:"The name of one of the agent's workspaces, not a path."`
	ContextID            string   `json:"context_id,omitzero" flag:"context" jsonschema_description:"Any name that groups dispatches into one conversation, in which each continues the agent session of the one before. An agent whose dispatches show no session may remember nothing."`
	SessionID            string   `json:"session_id,omitzero" flag:"session" jsonschema_description:"The session_id of an earlier dispatch, to resume that agent session."`
	IdempotencyKey       string   `json:"idempotency_key,omitzero" jsonschema_description:"Repeating a dispatch, a run or a reply with the same key returns the first one instead of sending it again. Generated if left out."`
	MaxAttempts          int      `json:"max_attempts,omitzero" jsonschema:"minimum=1,maximum=10" jsonschema_description:"How often the work may be started if its node is lost. Default 3; use 1 for work that must not run twice."`
	Priority             Priority `json:"priority,omitzero" jsonschema_description:"low, normal (the default) or high, or a number from -100 to 100, where those are -50, 0 and 50. Of your own waiting dispatches, the highest starts first."`
	QueueSeconds         int      `json:"queue_seconds,omitzero" jsonschema:"minimum=0" jsonschema_description:"Fail the dispatch if no agent has started it by then. With 0 or none it waits for ever."`
	MaxSeconds           int      `json:"max_seconds,omitzero" jsonschema:"minimum=0" jsonschema_description:"Stop the work once it has taken this long. 0 or none is no limit for a dispatch, and 1800 for a run."`
	MaxTokens            int64    `json:"max_tokens,omitzero" jsonschema:"minimum=0" jsonschema_description:"Stop the work once it has used more tokens than this. 0 or none is no limit."`
	MaxToolCalls         int64    `json:"max_tool_calls,omitzero" jsonschema:"minimum=0" jsonschema_description:"Stop the work once it has made more tool calls than this. 0 or none is no limit."`
	AgentPreset          string   `json:"agent_preset,omitzero" flag:"preset" jsonschema_description:"A preset of the agent's runtime."`
	TaskID               string   `json:"task_id,omitzero" jsonschema_description:"The Agora task that this work belongs to."`
	ParticipantBindingID string   `json:"participant_binding_id,omitzero" jsonschema_description:"The participant of that task that does the work."`
	PresentationMode     string   `json:"presentation_mode,omitzero" jsonschema:"enum=destination_bot,enum=source_bot,enum=silent" jsonschema_description:"Which chat bot shows the answer. It has no effect on a call that does not come from a chat."`
}

// Dispatch sends a prompt to an agent. A wait that runs out is not an error.
var Dispatch = &Action[DispatchInput, agora.Dispatch]{
	Name:        "dispatch",
	Description: "Send a prompt to an agent. Returns the dispatch id at once; set wait_seconds to get the answer in the same call.",
	run: func(ctx context.Context, env Env, in DispatchInput) (Result[agora.Dispatch], error) {
		mode := cmp.Or(in.PresentationMode, agora.PresentAtDestination)
		switch mode {
		case agora.PresentAtDestination, agora.PresentAtSource, agora.PresentNowhere:
		default:
			return Result[agora.Dispatch]{}, agora.Invalidf("presentation_mode", "must be one of: destination_bot, source_bot, silent")
		}
		wait, err := in.duration(env)
		if err != nil {
			return Result[agora.Dispatch]{}, err
		}
		deadline := time.Now().Add(wait)
		if in.TaskID, err = ResolveTaskID(ctx, env.Store, in.TaskID); err != nil {
			return Result[agora.Dispatch]{}, err
		}
		in.IdempotencyKey = RetryKey{in.IdempotencyKey}.key(env)
		params := in.params()
		if params.Priority, err = in.Priority.number(); err != nil {
			return Result[agora.Dispatch]{}, err
		}
		params.ParentID = env.ParentID
		if env.Metadata != nil {
			params.Metadata = env.Metadata(ctx, mode)
		}
		if env.Progress == nil {
			params.WaitMS = int(min(wait, createHold).Milliseconds())
		}
		d, err := once(ctx, "dispatch", in.IdempotencyKey, func() (agora.Dispatch, error) {
			defer func() { params.WaitMS = 0 }() // a repeat only has to learn the id
			return env.Store.DispatchCreate(ctx, params)
		})
		if err != nil {
			return Result[agora.Dispatch]{}, err
		}
		return await(ctx, env, d, deadline, "")
	},
}

// createHold is how long a create is held for its result. Quick work takes one
// store call, and the id of slow work is known before an outage can hide it.
const createHold = time.Second

func (in DispatchInput) params() agora.DispatchCreateParams {
	return agora.DispatchCreateParams{
		Request: agora.Request{
			RuntimeTargetRef:     in.RuntimeTargetRef,
			Prompt:               in.Prompt,
			IdempotencyKey:       agora.Optional(in.IdempotencyKey),
			TaskID:               agora.Optional(in.TaskID),
			ParticipantBindingID: agora.Optional(in.ParticipantBindingID),
			WorkspaceAlias:       agora.Optional(in.WorkspaceAlias),
			AgentPreset:          agora.Optional(in.AgentPreset),
			ContextID:            agora.Optional(in.ContextID),
			MaxAttempts:          in.MaxAttempts,
			QueueSeconds:         in.QueueSeconds,
			Limits:               agora.Limits{MaxSeconds: in.MaxSeconds, MaxTokens: in.MaxTokens, MaxToolCalls: in.MaxToolCalls},
		},
		SessionID: agora.Optional(in.SessionID),
	}
}

// CancelInput is the input of [Cancel].
type CancelInput struct {
	DispatchRef
	Reason string `json:"reason,omitzero" jsonschema_description:"Why the dispatch is cancelled."`
}

// Cancel ends a dispatch. One that has already ended is returned unchanged.
var Cancel = &Action[CancelInput, agora.Dispatch]{
	Name:        "cancel",
	Description: "Cancel a dispatch and stop its agent. One that has ended stays as it is.",
	run: func(ctx context.Context, env Env, in CancelInput) (Result[agora.Dispatch], error) {
		id, err := ResolveID(ctx, env.Store, in.DispatchID)
		if err != nil {
			return Result[agora.Dispatch]{}, err
		}
		d, err := env.Store.DispatchCancel(ctx, agora.DispatchCancelParams{ID: id, Reason: in.Reason})
		if err != nil {
			return Result[agora.Dispatch]{}, err
		}
		if d.Status != agora.Cancelled {
			return result(describe(env, d).Data, cell(d.ID)+" is "+state(d), "It had already ended, so nothing was cancelled."), nil
		}
		return describe(env, d), nil
	},
}
