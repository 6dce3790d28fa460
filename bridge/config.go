package bridge

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/invopop/jsonschema"

	"github.com/agora/agora/pkg/agora"
)

// ProgramKey is the key of a row's config that the generated package keeps for
// itself. Its "program" and "args" replace those of the recorded [Program].
const ProgramKey = "bridge"

// layer holds the top-level keys that one source of configuration sets.
type layer map[string]json.RawMessage

// ConfigSource is a [*Config] of any type.
type ConfigSource interface {
	shape() *form
	check(row layer) error
	load(row layer) error
}

// Config is the typed config of the plugin's row. It never changes while the
// program runs: DSH restarts the plugin when the row is saved.
type Config[T any] struct {
	form  *form
	value atomic.Pointer[T]
}

// NewConfig declares a row's keys as the fields of the struct T, with the tags
// of github.com/invopop/jsonschema. A key is optional unless it is tagged
// `jsonschema:"required"`; null counts as unset, at any depth. Errors never quote
// a field tagged `bridge:"secret"`. If T has a method Validate() error, it must pass too.
func NewConfig[T any](defaults T) *Config[T] {
	c := &Config[T]{form: newForm(defaults)}
	c.value.Store(&defaults)
	return c
}

// Get returns the config. Before [Plugin.Setup], that is the defaults.
func (c *Config[T]) Get() T { return *c.value.Load() }

func (c *Config[T]) shape() *form { return c.form }

func (c *Config[T]) check(row layer) error { return checkLayer[T](c.form, row) }

func (c *Config[T]) load(row layer) error {
	value, err := decodeLayer[T](c.form, c.form.pick(row))
	if err == nil {
		c.value.Store(&value)
	}
	return err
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

// CheckConfig says why the plugin would refuse a row's config, without running
// it. A nil value stands for one that only DSH can compute, and is not judged.
// Overrides and the environment are not consulted.
func (p *Plugin) CheckConfig(config map[string]json.RawMessage) error {
	row := without(config, []string{ProgramKey})
	err := refuseUnknown(slices.Sorted(maps.Keys(row)), p.forms()...)
	if err == nil && p.Config != nil {
		err = p.Config.check(row)
	}
	if err == nil && p.Settings != nil {
		err = p.Settings.check(row)
	}
	return err
}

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
	known := map[string]bool{}
	for _, f := range forms {
		for _, field := range f.fields {
			known[field.Key] = true
		}
	}
	for _, key := range keys {
		switch {
		case len(known) == 0:
			return fmt.Errorf("%q is not a known key; this plugin has none", key)
		case !known[key]:
			return fmt.Errorf("%q is not a known key; the keys are %s", key, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
		}
	}
	return nil
}

// decodeLayer returns the defaults with set laid over them.
func decodeLayer[T any](f *form, set layer) (value T, err error) {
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
