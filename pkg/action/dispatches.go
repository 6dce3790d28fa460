package action

import (
	"context"

	"github.com/agora/agora/pkg/agora"
)

// DispatchesInput is the input of [Dispatches].
type DispatchesInput struct {
	Status agora.Status `json:"status,omitzero" jsonschema:"enum=pending,enum=claimed,enum=completed,enum=failed,enum=cancelled" jsonschema_description:"List only dispatches in this state. Claimed means running."`
	NodeID string       `json:"node_id,omitzero" flag:"node" jsonschema_description:"List only this node's dispatches."`
	Limit  int          `json:"limit,omitzero" jsonschema:"minimum=1,maximum=200" jsonschema_description:"How many dispatches to list. Default 20."`
	Cursor string       `json:"cursor,omitzero" jsonschema_description:"The next_cursor of the page before."`
}

// Dispatches lists one page of the caller's dispatches, in brief.
var Dispatches = &Action[DispatchesInput, agora.DispatchList]{
	Name:        "dispatches",
	Description: "List your dispatches, newest first, without their answers.",
	run: func(ctx context.Context, env Env, in DispatchesInput) (Result[agora.DispatchList], error) {
		wanted, err := checkedPage(agora.Page{Limit: in.Limit, Cursor: in.Cursor})
		if err != nil {
			return Result[agora.DispatchList]{}, err
		}
		if env.Surface == Tool {
			wanted.Limit = min(wanted.Limit, toolRows)
		}
		page, err := env.Store.DispatchList(ctx, agora.DispatchListParams{NodeID: in.NodeID, Status: in.Status, Brief: true, Page: wanted})
		if err != nil {
			return Result[agora.DispatchList]{}, err
		}
		return result(page, dispatchTable(page.Dispatches, env.Surface), in.next(page, env)), nil
	},
}

func (in DispatchesInput) next(page agora.DispatchList, env Env) string {
	switch {
	case len(page.Dispatches) > 0 || page.NextCursor != "":
		return env.nextPage(page.NextCursor)
	case in.Status != "" || in.NodeID != "" || in.Cursor != "":
		return "No dispatches match. List them without a filter to see them all."
	default:
		return "No dispatches yet. Send one with " + env.Surface.say(env.suggest("run PROMPT", "dispatch PROMPT")+".", `action "dispatch" and a prompt.`)
	}
}
