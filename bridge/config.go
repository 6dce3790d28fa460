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
// `jsonschema:"required"`; null counts as unset. Errors never quote a field
// tagged `bridge:"secret"`. If T has a method Validate() error, it must pass too.
func NewConfig[T any](defaults T) *Config[T] {
	c := &Config[T]{form: newForm(defaults)}
	c.value.Store(&defaults)
	return c
}

// Get returns the config. Before [Plugin.Setup], that is the defaults.
func (c *Config[T]) Get() T { return *c.value.Load() }

func (c *Config[T]) shape() *form { return c.form }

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
	tags := bridgeTags(t)
	for key, property := range described.Properties.FromOldest() {
		next := field{Key: key, Title: property.Title, Description: property.Description, Type: property.Type, Choices: property.Enum}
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
			picked[field.Key] = value
		}
	}
	return picked
}

func isBlank(value json.RawMessage) bool {
	var text string
	return agora.DecodeJSON(value, &text) == nil && strings.TrimSpace(text) == ""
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
