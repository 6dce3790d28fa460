package bridge

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/textfile"
)

// SettingsSource is a [*Settings] of any type.
type SettingsSource interface {
	shape() *form
	check(row layer) error
	open(ctx context.Context, host *Host, row layer) error
	refresh(ctx context.Context) error
	save(ctx context.Context, change settingsChange) error
	view() settingsView
}

// Settings are values that a user can change, on a card in DSH's web app, while
// the plugin runs. From weakest to strongest, a value comes from the defaults,
// the row's config, the user's override, and the field's environment variable.
//
// Overrides are kept in DSH's settings store. Secrets, and everything on a host
// without that store, are kept in an owner-only file in [Host.DataDir].
type Settings[T any] struct {
	// Notes, if set, gives a line of text to show under a field, by its key.
	Notes func(current T) map[string]string

	form    *form
	current atomic.Pointer[settingsState[T]]

	mu       sync.Mutex // held for the whole of a change
	host     *Host
	row, env layer
	own      layer // the overrides in our file
	stored   storedSettings
	atStart  T
}

type settingsState[T any] struct {
	value    T
	ignored  map[string]error // overrides that are not valid
	outdated chan struct{}
}

// storedSettings is the plugin's section of DSH's settings store.
type storedSettings struct {
	Available bool  `json:"available"`
	Writable  bool  `json:"writable"`
	Values    layer `json:"values"`
}

type settingsChange struct {
	Set   layer    `json:"set"`
	Clear []string `json:"clear"`
}

// NewSettings declares settings as the fields of the struct T, which is read as
// by [NewConfig]. The card shows each field's jsonschema title, description and
// enum. A field's bridge tag lists any of:
//
//	secret    write-only: never sent to a browser, and never overridden by a blank
//	restart   shown as taking effect when DSH restarts
//	env=NAME  that variable, unless it is empty, beats every other source
func NewSettings[T any](defaults T) *Settings[T] {
	s := &Settings[T]{form: newForm(defaults)}
	s.current.Store(&settingsState[T]{value: defaults, outdated: make(chan struct{})})
	return s
}

// Get returns the current value. Before [Plugin.Setup], that is the defaults.
func (s *Settings[T]) Get() T { return s.current.Load().value }

// Watch calls apply with the current value, and again after each change, until
// ctx ends. Changes that happen while apply runs are merged into one.
func (s *Settings[T]) Watch(ctx context.Context, apply func(T)) {
	state := s.current.Load()
	apply(state.value)
	for {
		select {
		case <-ctx.Done():
			return
		case <-state.outdated:
		}
		last := state.value
		if state = s.current.Load(); !reflect.DeepEqual(last, state.value) {
			apply(state.value)
		}
	}
}

func (s *Settings[T]) shape() *form { return s.form }

func (s *Settings[T]) check(row layer) error { return checkLayer[T](s.form, row) }

func (s *Settings[T]) file() string { return filepath.Join(s.host.DataDir, "settings.json") }

func (s *Settings[T]) open(ctx context.Context, host *Host, row layer) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.host, s.row, s.env = host, s.form.pick(row), s.form.environment()
	if err := s.reload(ctx); err != nil {
		return err
	}
	s.atStart = s.Get()
	return nil
}

func (s *Settings[T]) refresh(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.reload(ctx)
}

// reload reads the overrides and publishes the value that they give.
func (s *Settings[T]) reload(ctx context.Context) error {
	var stored storedSettings
	if err := s.host.peer.call(ctx, "settings/read", nil, &stored); err != nil {
		return fmt.Errorf("read DSH's settings: %w", err)
	}
	var own layer
	data, err := textfile.Read(s.file())
	if err == nil {
		err = agora.DecodeJSON(data, &own)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("read %s: %w; correct or delete that file", s.file(), err)
	}
	s.stored, s.own = stored, s.form.pick(own)

	next, err := s.resolveUsable()
	if err != nil {
		return s.blame(err)
	}
	previous := s.current.Swap(next)
	close(previous.outdated)
	for key, reason := range next.ignored {
		if previous.ignored[key] == nil {
			s.host.warn(fmt.Sprintf("the override of the setting %s is ignored: %v", key, reason))
		}
	}
	return nil
}

// blame names the source of a value that is invalid without any override.
func (s *Settings[T]) blame(invalid error) error {
	for _, field := range s.form.fields {
		if _, err := decodeLayer[T](s.form, merge(s.row, without(s.env, []string{field.Key}))); err == nil {
			return fmt.Errorf("invalid config: %w. Correct the environment variable %s", invalid, field.Env)
		}
	}
	return s.host.invalidRow(invalid)
}

func (s *Settings[T]) overrides() layer { return merge(s.own, s.form.pick(s.stored.Values)) }

func (s *Settings[T]) resolve(overrides layer) (T, error) {
	return decodeLayer[T](s.form, merge(s.row, overrides, s.env))
}

// resolveUsable leaves out invalid overrides, which DSH's store accepts from
// other editors, so that one of them does not cost the user the rest.
func (s *Settings[T]) resolveUsable() (state *settingsState[T], err error) {
	state = &settingsState[T]{ignored: map[string]error{}, outdated: make(chan struct{})}
	all, usable := s.overrides(), layer{}
	if state.value, err = s.resolve(all); err == nil {
		return state, nil
	}
	for _, key := range slices.Sorted(maps.Keys(all)) {
		usable[key] = all[key]
		if _, err := s.resolve(usable); err != nil {
			state.ignored[key] = err
			delete(usable, key)
		}
	}
	state.value, err = s.resolve(usable)
	return state, err
}

// save stores a change, unless the value that it gives is invalid.
func (s *Settings[T]) save(ctx context.Context, change settingsChange) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := refuseUnknown(slices.AppendSeq(slices.Clone(change.Clear), maps.Keys(change.Set)), s.form); err != nil {
		return err
	}
	set := s.form.pick(change.Set)
	touched := slices.AppendSeq(slices.Clone(change.Clear), maps.Keys(set))
	ignored := slices.Collect(maps.Keys(s.current.Load().ignored))
	if _, err := s.resolve(merge(without(without(s.overrides(), ignored), touched), set)); err != nil {
		return err
	}

	own, inStore := without(s.own, touched), settingsChange{Set: layer{}}
	for _, key := range touched {
		switch value, ok := set[key]; {
		case ok && s.stored.Writable && !slices.Contains(s.form.secrets, key):
			inStore.Set[key] = value
			continue
		case ok:
			own[key] = value
		}
		if _, ok := s.stored.Values[key]; ok {
			inStore.Clear = append(inStore.Clear, key)
		}
	}
	return errors.Join(s.write(ctx, own, inStore), s.reload(ctx))
}

func (s *Settings[T]) write(ctx context.Context, own layer, inStore settingsChange) error {
	if !reflect.DeepEqual(own, s.own) {
		if err := os.MkdirAll(s.host.DataDir, 0o700); err != nil {
			return err
		}
		if err := textfile.WritePrivate(s.file(), agora.ObjectOf(own)); err != nil {
			return err
		}
	}
	if len(inStore.Set)+len(inStore.Clear) == 0 {
		return nil
	}
	return s.host.peer.call(ctx, "settings/write", inStore, nil)
}
