package action

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/invopop/jsonschema"

	"github.com/agora/agora/pkg/agora"
)

// ToolName is the name of the tool that offers every action to a model.
const ToolName = "agora_task"

// actionKey is the parameter that selects the action.
const actionKey = "action"

// registry lists the actions in the order that a model reads them.
var registry = sync.OnceValue(func() []entry {
	return []entry{
		register(Health),
		register(Nodes),
		register(Agents),
		register(Dispatch),
		register(DispatchStatus),
		register(Dispatches),
		register(Wait),
		register(Cancel),
	}
})

// entry is an [Action] without its types.
type entry struct {
	name, description string
	input             *jsonschema.Schema
	run               func(ctx context.Context, env Env, input []byte) (Reply, error)
}

func register[In, Out any](a *Action[In, Out]) entry {
	run := func(ctx context.Context, env Env, input []byte) (Reply, error) {
		var in In
		if err := agora.DecodeJSON(input, &in); err != nil {
			return Reply{}, err
		}
		res, err := a.Run(ctx, env, in)
		if err != nil {
			return Reply{}, err
		}
		return Reply{OK: true, Action: a.Name, Data: res.Data, Next: res.Next, Text: res.Text}, nil
	}
	return entry{name: a.Name, description: a.Description, input: schemaOf(new(In)), run: run}
}

// Reply is the tool's result. Encode it with [agora.EncodeJSON].
type Reply struct {
	OK     bool   `json:"ok"`
	Action string `json:"action"`
	Data   any    `json:"data" jsonschema_description:"The health, the nodes, the agents, a dispatch or a page of dispatches."`
	Next   string `json:"next,omitzero" jsonschema_description:"What to do next, if there is something."`
	Text   string `json:"-"`
}

// Call runs the action that args name, as decoded from a JSON object. Strings
// are trimmed, and a blank or null value counts as absent. A key that no action
// has is refused; one that belongs to another action is ignored, because models
// often fill in every field.
func Call(ctx context.Context, env Env, args map[string]any) (Reply, error) {
	given := make(map[string]any, len(args))
	var unknown []string
	for key, value := range args {
		if _, known := inputSchema().Properties.Get(key); !known {
			unknown = append(unknown, key)
		}
		if s, ok := value.(string); ok {
			value = strings.TrimSpace(s)
		}
		if value != nil && value != "" {
			given[key] = value
		}
	}
	if len(unknown) > 0 {
		return Reply{}, agora.Invalidf(line(slices.Min(unknown), 64), "is not a parameter of %s, which has: %s",
			ToolName, strings.Join(parameters(inputSchema()), ", "))
	}
	e, err := find(given[actionKey])
	if err != nil {
		return Reply{}, err
	}
	for _, key := range e.input.Required {
		if given[key] == nil {
			return Reply{}, agora.Invalidf(key, "is required for action %q", e.name)
		}
	}
	input, err := agora.EncodeJSON(given)
	if err != nil {
		return Reply{}, fmt.Errorf("encode arguments: %w", err)
	}
	return e.run(ctx, env, input)
}

func find(name any) (entry, error) {
	for _, e := range registry() {
		if name == e.name {
			return e, nil
		}
	}
	return entry{}, agora.Invalidf(actionKey, "must be one of: %s", strings.Join(Names(), ", "))
}

// Names returns the name of every action.
func Names() []string {
	var names []string
	for _, e := range registry() {
		names = append(names, e.name)
	}
	return names
}
