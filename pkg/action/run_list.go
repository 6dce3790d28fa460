package action

import (
	"context"
	"fmt"

	"github.com/agora/agora/pkg/agora"
)

// RunsInput is the input of [Runs].
type RunsInput struct {
	Status agora.RunStatus `json:"status,omitzero" jsonschema:"enum=running,enum=verifying,enum=completed,enum=partial,enum=failed,enum=cancelled,enum=budget_exhausted" jsonschema_description:"List only runs in this state."`
	Limit  int             `json:"limit,omitzero" jsonschema:"minimum=1,maximum=200" jsonschema_description:"How many runs to list. Default 20."`
	Cursor string          `json:"cursor,omitzero" jsonschema_description:"The cursor that the page before gave."`
	// Brief is for a caller that wants only the text.
	Brief bool `json:"-"`
}

// ListedRun is an entry of a bare array. The last has the cursor, if there are more.
type ListedRun struct {
	agora.Run
	NextCursor agora.Optional `json:"next_cursor,omitzero"`
}

// Runs lists one page of the caller's runs.
var Runs = &Action[RunsInput, []ListedRun]{
	Name:        "runs",
	Only:        On{Verb: "runs", Endpoint: "coordination-runs"},
	Description: "List your runs, newest first.",
	run: func(ctx context.Context, env Env, in RunsInput) (Result[[]ListedRun], error) {
		wanted, err := checkedPage(agora.Page{Limit: in.Limit, Cursor: in.Cursor})
		if err != nil {
			return Result[[]ListedRun]{}, err
		}
		page, err := env.Store.RunList(ctx, agora.RunListParams{Status: in.Status, Brief: in.Brief || env.command != "", Page: wanted})
		listed, next := make([]ListedRun, len(page.Runs)), morePages(page.NextCursor)
		for i, r := range page.Runs {
			listed[i].Run = r
		}
		switch {
		case len(listed) > 0:
			listed[len(listed)-1].NextCursor = page.NextCursor
		case in.Status != "" || in.Cursor != "":
			next = "No runs match. List them without a filter to see them all."
		default:
			next = fmt.Sprintf("No runs yet. Start one with %s.", env.suggest("coordination create --mode MODE --agent REF PROMPT", "run --mode MODE --agents REFS PROMPT"))
		}
		return result(listed, runTable(page.Runs), next), err
	},
}
