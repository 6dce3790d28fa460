package action

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/invopop/jsonschema"

	"github.com/agora/agora/pkg/agora"
)

// The names of the gac tools.
const (
	GacProject  = "gac_project"
	GacTask     = "gac_task"
	GacScope    = "gac_scope"
	GacEvidence = "gac_evidence"
	GacExpert   = "gac_expert"
)

// GacTool is one of the five tools of governed changes.
type GacTool struct {
	Name, Description string

	actions []entry // the first is the default
	// dropped says what to do in place of a parameter of dsh-gac-runtime, or of
	// one value of it, written key=value.
	dropped map[string]string
	input   *jsonschema.Schema
}

// GacTools returns the tools for a host whose sessions have a project, and a guard.
func GacTools() []GacTool { return gacTools("") }

// ExplicitGacTools returns the tools for a caller that has no session and no
// guard. They take the parameter project, with this description.
func ExplicitGacTools(project string) []GacTool { return gacTools(project) }

const unguarded = "Direct edits are unguarded here: nothing stops or sees a write outside the assessed paths, so keep to them yourself. A task's steps are checked in full."

func gacTools(project string) []GacTool {
	tools := gacDefinitions()
	for i := range tools {
		t := &tools[i]
		for _, e := range t.actions {
			if property, has := e.input.Properties.Get(projectKey); has && project != "" {
				property.Description = project
			} else {
				e.input.Properties.Delete(projectKey)
			}
		}
		if project != "" && (t.Name == GacProject || t.Name == GacScope) {
			t.Description += " " + unguarded
		}
		t.input = t.actions[0].input
		if len(t.actions) > 1 {
			t.Description += actionList(t.actions)
			t.input = mergeInputs(t.actions)
			t.input.Required = nil
			t.input.Properties.Value(actionKey).Description = "What to do. Default " + t.actions[0].name + "."
		}
	}
	return tools
}

// InputSchema returns the JSON Schema of the arguments of [GacTool.Call].
func (t GacTool) InputSchema() json.RawMessage { return encodeSchema(t.input) }

// Call runs the tool with arguments as decoded from a JSON object, and treats
// them as [Call] does. It checks them itself, so that one that has been dropped
// is answered with what to do instead. The reply's Text is all that a model needs.
func (t GacTool) Call(ctx context.Context, env Env, args map[string]any) (Reply, error) {
	env.Surface = Tool
	if t.Name != GacExpert && env.Seat.Child {
		return Reply{}, agora.Errorf(agora.ErrForbidden, "GAC_OPERATION_ROOT_REQUIRED: only the main agent may use %s. Finish your own work, and say in your answer what is needed", t.Name)
	}
	args = tidy(args)
	if err := cmp.Or(t.refuseDropped(args), refuseUnknownWithin(args, t.input, t.Name)); err != nil {
		return Reply{}, err
	}
	var names []string
	for _, e := range t.actions {
		if args[actionKey] == nil || args[actionKey] == e.name {
			return e.call(ctx, env, args)
		}
		names = append(names, e.name)
	}
	return Reply{}, agora.Invalidf(actionKey, "must be one of: %s", strings.Join(names, ", "))
}

func (t GacTool) refuseDropped(args map[string]any) error {
	for _, key := range slices.Sorted(maps.Keys(t.dropped)) {
		name, value, oneValue := strings.Cut(key, "=")
		if given := args[name]; given != nil && (!oneValue || given == value) {
			return agora.Invalidf(name, "%s: %s", strings.TrimSpace(value+" is not offered"), t.dropped[key])
		}
	}
	return nil
}

// refuseUnknownWithin looks at every depth, since a misspelt core_impacts would
// lower the mode in silence.
func refuseUnknownWithin(value any, schema *jsonschema.Schema, owner string) error {
	switch value := value.(type) {
	case map[string]any:
		if schema.Properties == nil {
			return nil
		}
		if err := refuseUnknown(value, parameters(schema), owner); err != nil {
			return err
		}
		for key, property := range schema.Properties.FromOldest() {
			if err := refuseUnknownWithin(value[key], property, key); err != nil {
				return err
			}
		}
	case []any:
		for _, item := range value {
			if err := refuseUnknownWithin(item, cmp.Or(schema.Items, jsonschema.TrueSchema), owner); err != nil {
				return err
			}
		}
	}
	return nil
}
