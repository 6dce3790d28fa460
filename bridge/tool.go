package bridge

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/agora/agora/pkg/agora"
)

// Tool is a tool that the model can call. [NewTool] makes one from a Go type.
type Tool struct {
	// Name is up to 64 letters, digits, dashes and underscores.
	Name        string `json:"name"`
	Description string `json:"description"`
	// Schema is the JSON Schema of the arguments, an object.
	Schema json.RawMessage `json:"schema"`
	// ChecksOwnInput passes the arguments to Run without checking them against
	// Schema. They may then be any JSON value.
	ChecksOwnInput bool `json:"-"`
	// Concurrent lets DSH run the tool beside others of the same step.
	Concurrent bool `json:"concurrent"`
	// Run's context ends when the call is cancelled. The model is shown an error.
	Run func(ctx context.Context, call Call, arguments json.RawMessage) (Result, error) `json:"-"`
}

// InlineBytes is how much text a [Result] can quote, beside words of its own, and
// stay under the 50,000 bytes past which DSH moves it to a file.
const InlineBytes = 32 << 10

// Result is a tool's answer. Either field stands in for the other if that is unset.
type Result struct {
	// Text is what the model reads.
	Text string `json:"text,omitempty"`
	// Value is the structured result, which code and other plugins read.
	Value any `json:"value,omitzero"`
}

// NewTool returns a tool whose schema comes from the struct In, with the tags
// of github.com/invopop/jsonschema. A field is required unless it is omitempty
// or omitzero. Only arguments that fit the schema reach run.
func NewTool[In any](name, description string, run func(ctx context.Context, call Call, in In) (Result, error)) Tool {
	return Tool{
		Name: name, Description: description, Schema: inputSchema(reflect.TypeFor[In]()),
		Run: func(ctx context.Context, call Call, arguments json.RawMessage) (Result, error) {
			var in In
			if err := agora.DecodeJSON(arguments, &in); err != nil {
				return Result{}, fmt.Errorf("invalid arguments: %w", err)
			}
			return run(ctx, call, in)
		},
	}
}

// checked returns Run, behind a check of the arguments.
func (t Tool) checked() (func(context.Context, Call, json.RawMessage) (Result, error), error) {
	schema, err := compileSchema(t.Schema)
	if err != nil || t.ChecksOwnInput {
		return t.Run, err
	}
	return func(ctx context.Context, call Call, arguments json.RawMessage) (Result, error) {
		if err := schema.check(arguments); err != nil {
			return Result{}, fmt.Errorf("invalid arguments: %w", err)
		}
		return t.Run(ctx, call, arguments)
	}, nil
}
