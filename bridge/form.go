package bridge

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/invopop/jsonschema"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/textfile"
)

// layer holds the top-level keys that one source of configuration sets.
type layer map[string]json.RawMessage

// merge returns the keys of all layers; a later layer wins.
func merge(layers ...layer) layer {
	merged := layer{}
	for _, l := range layers {
		maps.Copy(merged, l)
	}
	return merged
}

func without(l layer, keys []string) layer {
	rest := merge(l)
	for _, key := range keys {
		delete(rest, key)
	}
	return rest
}

// form describes a struct of configuration.
type form struct {
	fields   []field
	secrets  []string
	required []string
	defaults []byte
	schema   schema
	err      error // why the struct cannot be used
}

type field struct {
	Key         string `json:"key"`
	Title       string `json:"title,omitempty"`
	Description string `json:"description,omitempty"`
	Type        string `json:"type"`
	Choices     []any  `json:"choices,omitempty"`
	Secret      bool   `json:"secret"`
	Restart     bool   `json:"restart"`
	Env         string `json:"env,omitempty"`

	shape *jsonschema.Schema
}

func newForm[T any](defaults T) *form {
	t, f := reflect.TypeFor[T](), &form{}
	if t.Kind() != reflect.Struct {
		f.err = fmt.Errorf("%s is not a struct", t)
		return f
	}
	if f.defaults, f.err = agora.EncodeJSON(defaults); f.err != nil {
		return f
	}
	reflector := jsonschema.Reflector{Anonymous: true, DoNotReference: true, RequiredFromJSONSchemaTags: true}
	described := reflector.ReflectFromType(t)
	if f.schema, f.err = compileSchema(agora.ObjectOf(described)); f.err != nil {
		return f
	}
	f.required = described.Required
	tags := bridgeTags(t)
	for key, property := range described.Properties.FromOldest() {
		next := field{Key: key, Title: property.Title, Description: property.Description, Type: property.Type, Choices: property.Enum, shape: property}
		if f.err = next.applyTag(tags[key]); f.err != nil {
			return f
		}
		f.fields = append(f.fields, next)
		if next.Secret {
			f.secrets = append(f.secrets, key)
		}
	}
	return f
}

func bridgeTags(t reflect.Type) map[string]string {
	tags := map[string]string{}
	for _, member := range reflect.VisibleFields(t) {
		key, _, _ := strings.Cut(member.Tag.Get("json"), ",")
		if key == "" {
			key = member.Name
		}
		tags[key] = member.Tag.Get("bridge")
	}
	return tags
}

func (f *field) applyTag(tag string) error {
	for option := range strings.SplitSeq(tag, ",") {
		switch name, value, _ := strings.Cut(option, "="); name {
		case "":
		case "secret":
			f.Secret = true
		case "restart":
			f.Restart = true
		case "env":
			f.Env = value
		default:
			return fmt.Errorf("%s has the unknown bridge tag %q; use secret, restart or env=NAME", f.Key, option)
		}
	}
	if f.Key == ProgramKey {
		return fmt.Errorf("the key %q is reserved", ProgramKey)
	}
	return nil
}

// pick returns the form's keys that are set in from. A blank secret is unset,
// so that it cannot switch off what a weaker layer protects.
func (f *form) pick(from layer) layer {
	picked := layer{}
	for _, field := range f.fields {
		value, ok := from[field.Key]
		if ok && string(value) != "null" && (!field.Secret || !isBlank(value)) {
			picked[field.Key] = dropNulls(value, field.shape)
		}
	}
	return picked
}

// dropNulls removes the blank keys of the structs in value. Free-form data keeps
// its nulls, and what does not fit shape is left for the schema to refuse.
func dropNulls(value json.RawMessage, shape *jsonschema.Schema) json.RawMessage {
	var items []json.RawMessage
	var members layer
	switch {
	case shape == nil || string(value) == "null":
	case shape.Type == "array" && agora.DecodeJSON(value, &items) == nil:
		for i, item := range items {
			items[i] = dropNulls(item, shape.Items)
		}
		return json.RawMessage(agora.ObjectOf(items))
	case shape.Type == "object" && agora.DecodeJSON(value, &members) == nil:
		for key, member := range members {
			inner, declared := shape.AdditionalProperties, false
			if shape.Properties != nil {
				inner, declared = shape.Properties.Get(key)
			}
			if members[key] = dropNulls(member, inner); declared && string(member) == "null" {
				delete(members, key)
			}
		}
		return json.RawMessage(agora.ObjectOf(members))
	}
	return value
}

func isBlank(value json.RawMessage) bool {
	var text string
	return agora.DecodeJSON(value, &text) == nil && strings.TrimSpace(text) == ""
}

// environment returns the keys whose variables are set.
func (f *form) environment() layer {
	set := layer{}
	for _, field := range f.fields {
		switch text := os.Getenv(field.Env); {
		case text == "":
		case field.Type != "string" && json.Valid([]byte(text)):
			set[field.Key] = json.RawMessage(text)
		default:
			set[field.Key] = json.RawMessage(agora.ObjectOf(text))
		}
	}
	return f.pick(set)
}

// checkLayer says why a row is invalid. A nil value is one that only DSH can compute.
func checkLayer[T any](f *form, row layer) error {
	known := layer{}
	for key, value := range row {
		if value != nil {
			known[key] = value
		} else if slices.Contains(f.required, key) {
			return nil // the rest cannot be judged without it
		}
	}
	if f.err != nil {
		return f.err
	}
	_, err := decodeLayer[T](f, f.pick(known))
	return err
}

// refuseUnknown names the first of keys that no form has.
func refuseUnknown(keys []string, forms ...*form) error {
	var known []string
	for _, f := range forms {
		for _, field := range f.fields {
			known = append(known, field.Key)
		}
	}
	slices.Sort(known)
	for _, key := range keys {
		switch {
		case len(known) == 0:
			return fmt.Errorf("%q is not a known key; this plugin has none", key)
		case !slices.Contains(known, key):
			return fmt.Errorf("%q is not a known key%s", key, cmp.Or(textfile.DidYouMean(key, known), "; the keys are "+strings.Join(known, ", ")))
		}
	}
	return nil
}

// decodeLayer returns the defaults with set laid over them.
func decodeLayer[T any](f *form, set layer) (value T, err error) {
	for _, key := range slices.Sorted(maps.Keys(set)) {
		// DSH reads a row in another encoding without a word, and leaves U+FFFD in its place.
		if bytes.ContainsRune(set[key], unicode.ReplacementChar) {
			return value, fmt.Errorf("%s holds bytes that are not UTF-8; save the file as UTF-8", key)
		}
	}
	data := agora.ObjectOf(set)
	if err := f.schema.check(data, f.secrets...); err != nil {
		return value, err
	}
	for _, source := range [][]byte{f.defaults, data} {
		if err := agora.DecodeJSON(source, &value); err != nil {
			return value, err
		}
	}
	if v, ok := any(&value).(interface{ Validate() error }); ok {
		err = v.Validate()
	}
	return value, err
}
