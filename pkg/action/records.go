package action

import (
	"context"
	"slices"
	"strings"

	"github.com/agora/agora/pkg/agora"
)

// Records is the part of [agora.Service] that the actions on artifacts and memory
// use. Those that read are in the Host API, and the rest only in the CLI.
type Records interface {
	agora.ArtifactService
	agora.MemoryService
}

// RecordRef is the parameter of the actions on one artifact or memory entry.
type RecordRef struct {
	ID string `json:"id" jsonschema_description:"The whole id."`
}

func (r RecordRef) params() agora.IDParams { return agora.IDParams{ID: r.ID} }

// RecordPage selects one page of artifacts or memory entries.
type RecordPage struct {
	Limit  int    `json:"limit,omitzero" jsonschema:"minimum=1,maximum=200" jsonschema_description:"How many to list. Default 20."`
	Cursor string `json:"cursor,omitzero" jsonschema_description:"The next_cursor of the page before."`
}

// described turns a call of the store into an action's run.
func described[In, Out any](call func(context.Context, Store, In) (Out, error), text func(Out) string) func(context.Context, Env, In) (Result[Out], error) {
	return func(ctx context.Context, env Env, in In) (Result[Out], error) {
		out, err := call(ctx, env.Store, in)
		if err != nil {
			return Result[Out]{}, err
		}
		return result(out, text(out), ""), nil
	}
}

// recordFields aligns names and values, and leaves out those with no value.
func recordFields(rows ...[]string) string {
	return Table(slices.DeleteFunc(rows, func(row []string) bool { return strings.TrimSpace(row[1]) == "" }))
}
