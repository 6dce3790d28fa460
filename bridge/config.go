package bridge

import (
	"encoding/json"
	"maps"
	"slices"
	"sync/atomic"
)

// ProgramKey is the key of a row's config that the generated package keeps for
// itself. Its "program" and "args" replace those of the recorded [Program].
const ProgramKey = "bridge"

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

// CheckConfig says why the plugin would refuse a row's config, without running
// it. A nil value stands for one that only DSH can compute, and is not judged.
// Overrides and the environment are not consulted. A refusal that starts with its
// key, as in "agents.0.id is taken", is given that key's line in the row.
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
