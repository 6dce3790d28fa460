package action

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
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
		register(DispatchProgress),
		register(Dispatches),
		register(Wait),
		register(DispatchReply),
		register(Cancel),
		register(ContextReset),
		register(TaskCreate),
		register(taskCreateEndpoint),
		register(Tasks),
		register(tasksEndpoint),
		register(TaskShow),
		register(TaskStatus),
		register(TaskAdvance),
		register(AttachSession),
		register(TaskPause),
		register(TaskResume),
		register(TaskUnblock),
		register(TaskCancel),
		register(TaskDecisions),
		register(Coordinate),
		register(CoordinationCreate),
		register(RunStatus),
		register(Runs),
		register(RunCancel),
		register(Scorecards),
	}
})

// entry is an [Action] without its types.
type entry struct {
	name, description string
	names             On
	input             *jsonschema.Schema
	flags             map[string]string // the key of each parameter that has a flag tag, to that tag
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
		return Reply{OK: true, Action: cmp.Or(a.Only.Tool, a.Name), Data: res.Data, Next: res.Next, Text: res.Text, Failed: res.Failed}, nil
	}
	names := cmp.Or(a.Only, On{a.Name, dashed(a.Name), dashed(a.Name)})
	return entry{name: cmp.Or(names.Tool, a.Name), names: names, description: a.Description, input: schemaOf(new(In)), flags: flagTags(reflect.TypeFor[In]()), run: run}
}

func flagTags(input reflect.Type) map[string]string {
	tags := map[string]string{}
	for _, field := range reflect.VisibleFields(input) {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if tag, ok := field.Tag.Lookup("flag"); ok {
			tags[key] = tag
		}
	}
	return tags
}

// A naming returns an entry's name on one surface, or "" if it is not there.
type naming func(entry) string

func (e entry) toolAction() string { return e.names.Tool }
func (e entry) verb() string       { return e.names.Verb }
func (e entry) endpoint() string   { return e.names.Endpoint }

func (name naming) entries() []entry {
	return slices.DeleteFunc(slices.Clone(registry()), func(e entry) bool { return name(e) == "" })
}

func (name naming) all() (names []string) {
	for _, e := range name.entries() {
		names = append(names, name(e))
	}
	return names
}

func (name naming) find(wanted string) (entry, bool) {
	for _, e := range registry() {
		if wanted != "" && name(e) == wanted {
			return e, true
		}
	}
	return entry{}, false
}

var inTool, inCommand, inHostAPI naming = entry.toolAction, entry.verb, entry.endpoint

func dashed(name string) string { return strings.ReplaceAll(name, "_", "-") }

// call runs e with tidy arguments.
func (e entry) call(ctx context.Context, env Env, args map[string]any) (Reply, error) {
	for _, key := range e.input.Required {
		if args[key] == nil {
			return Reply{}, agora.Invalidf(key, "is required for action %q", e.name)
		}
	}
	input, err := agora.EncodeJSON(args)
	if err != nil {
		return Reply{}, fmt.Errorf("encode arguments: %w", err)
	}
	return e.run(ctx, env, input)
}

// tidy returns args with its strings trimmed, and without blank or null values.
func tidy(args map[string]any) map[string]any {
	given := make(map[string]any, len(args))
	for key, value := range args {
		if s, ok := value.(string); ok {
			value = strings.TrimSpace(s)
		}
		if value != nil && value != "" {
			given[key] = value
		}
	}
	return given
}

// Reply is the tool's result. Encode it with [agora.EncodeJSON].
type Reply struct {
	OK     bool   `json:"ok"`
	Action string `json:"action"`
	Data   any    `json:"data" jsonschema_description:"What the action found or made, such as the agents or a dispatch."`
	Next   string `json:"next,omitzero" jsonschema_description:"What to do next, if there is something."`
	Text   string `json:"-"`
	// Failed is [Result.Failed].
	Failed bool `json:"-"`
}

// Call runs the action that args name, as decoded from a JSON object. Strings
// are trimmed, and a blank or null value counts as absent. A key that no action
// has is refused; one that belongs to another action is ignored, because models
// often fill in every field, unless it is all that names the agent.
func Call(ctx context.Context, env Env, args map[string]any) (Reply, error) {
	given := tidy(args)
	e, err := find(given[actionKey])
	if err != nil {
		return Reply{}, cmp.Or(refuseUnknown(args, toolParameters(), ToolName), err)
	}
	if key, found := unknownKey(args, toolParameters()); found {
		return Reply{}, errUnknownKey(key, parameters(e.input), fmt.Sprintf("action %q", e.name))
	}
	if err := cmp.Or(e.refuseOtherID(given), e.refuseOtherTarget(given)); err != nil {
		return Reply{}, err
	}
	return e.call(ctx, env, given)
}

func refuseUnknown(args map[string]any, known []string, owner string) error {
	if key, found := unknownKey(args, known); found {
		return errUnknownKey(key, known, owner)
	}
	return nil
}

func unknownKey(args map[string]any, known []string) (string, bool) {
	for _, key := range slices.Sorted(maps.Keys(args)) {
		if !slices.Contains(known, key) {
			return key, true
		}
	}
	return "", false
}

func errUnknownKey(key string, known []string, owner string) error {
	return agora.Invalidf(line(key, 64), "is not a parameter of %s, which has: %s", owner, cmp.Or(strings.Join(known, ", "), "none"))
}

func find(name any) (entry, error) {
	wanted, _ := name.(string)
	if e, found := inTool.find(wanted); found {
		return e, nil
	}
	return entry{}, agora.Invalidf(actionKey, "must be one of: %s", strings.Join(inTool.all(), ", "))
}
