package action

import (
	"context"
	"slices"
	"strings"

	"github.com/agora/agora/pkg/agora"
)

// Records is the part of [agora.Service] that the actions on artifacts and memory
// use. Only the CLI has those actions.
type Records interface {
	agora.ArtifactService
	agora.MemoryService
}

// described turns a call of the store into an action's run.
func described[In, Out any](call func(Store, context.Context, In) (Out, error), text func(Out) string) func(context.Context, Env, In) (Result[Out], error) {
	return func(ctx context.Context, env Env, in In) (Result[Out], error) {
		out, err := call(env.Store, ctx, in)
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
