package action

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/invopop/jsonschema"
)

// Description tells a model what the tool is for and what each action takes.
func Description() string {
	return "Hand work to coding agents on other machines, and get their answers. " +
		"A dispatch is stored and keeps running whatever happens to this call." + actionList(inTool.entries())
}

func actionList(entries []entry) string {
	var b strings.Builder
	b.WriteString("\n\nActions (? marks an optional parameter):")
	for _, e := range entries {
		names := parameters(e.input)
		for i, name := range names {
			if !slices.Contains(e.input.Required, name) {
				names[i] += "?"
			}
		}
		fmt.Fprintf(&b, "\n- %s(%s): %s", e.name, strings.Join(names, ", "), e.description)
	}
	return b.String()
}

// InputSchema returns the JSON Schema of the arguments of [Call]. It is one
// flat object with single types, because model APIs refuse $ref and oneOf.
func InputSchema() json.RawMessage { return encodeSchema(inputSchema()) }

// OutputSchema returns the JSON Schema of a [Reply].
func OutputSchema() json.RawMessage { return encodeSchema(schemaOf(new(Reply))) }

var inputSchema = sync.OnceValue(mergeToolInputs)

var toolParameters = sync.OnceValue(func() []string { return parameters(inputSchema()) })

func mergeToolInputs() *jsonschema.Schema { return mergeInputs(inTool.entries()) }

// mergeInputs merges the actions' parameters. Actions that share one embed the
// same struct, so that it has one type and one description.
func mergeInputs(entries []entry) *jsonschema.Schema {
	selector := &jsonschema.Schema{Type: "string", Description: "What to do."}
	flat := &jsonschema.Schema{
		Type:                 "object",
		Properties:           jsonschema.NewProperties(),
		Required:             []string{actionKey},
		AdditionalProperties: jsonschema.FalseSchema,
	}
	flat.Properties.Set(actionKey, selector)
	for _, e := range entries {
		selector.Enum = append(selector.Enum, e.name)
		for name, property := range e.input.Properties.FromOldest() {
			flat.Properties.Set(name, property)
		}
	}
	return flat
}

func schemaOf(v any) *jsonschema.Schema {
	schema := (&jsonschema.Reflector{DoNotReference: true, Anonymous: true}).Reflect(v)
	schema.Version = "" // some clients refuse a dialect other than their own
	return schema
}

func parameters(schema *jsonschema.Schema) []string {
	return slices.Collect(schema.Properties.KeysFromOldest())
}

func encodeSchema(schema *jsonschema.Schema) json.RawMessage {
	data, err := json.Marshal(schema)
	if err != nil {
		panic(err)
	}
	return data
}
