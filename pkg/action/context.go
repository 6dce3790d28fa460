package action

import (
	"context"
	"fmt"

	"github.com/agora/agora/pkg/agora"
)

// ContextResetInput is the input of [ContextReset].
type ContextResetInput struct {
	ContextID        string `json:"context_id" jsonschema_description:"Any name that groups dispatches into one conversation, in which each continues the agent session of the one before. An agent whose dispatches show no session may remember nothing."`
	RuntimeTargetRef string `json:"runtime_target_ref,omitzero" flag:"to" jsonschema_description:"The agent, as dsh:<node>:<agent> or by its name alone; or any:<capability> for the first free agent that has it. Left out, a dispatch goes to the default agent and a reset covers every agent."`
	// Owner is for the admin, and is no parameter of the tool.
	Owner string `json:"-"`
}

// ContextReset makes a conversation start afresh. Having none to reset is not an error.
var ContextReset = &Action[ContextResetInput, agora.ContextsReset]{
	Name:        "context_reset",
	Description: "Make a conversation start afresh. Its next dispatch gets a new agent session.",
	run: func(ctx context.Context, env Env, in ContextResetInput) (Result[agora.ContextsReset], error) {
		reset, err := env.Store.ContextReset(ctx, agora.ContextResetParams(in))
		text := "Context %q starts afresh with its next dispatch."
		switch {
		case reset.Count == 0:
			text = "Context %q has no session to forget, so nothing was reset."
		case reset.Count > 1:
			text += fmt.Sprintf(" %d sessions were forgotten.", reset.Count)
		}
		return result(reset, fmt.Sprintf(text, cell(in.ContextID)), ""), err
	},
}
