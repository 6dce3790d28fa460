package bridge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/agora/agora/pkg/textfile"
)

// Host is the DSH process that runs the plugin.
type Host struct {
	// Home is DSH's home folder, and Cwd the folder in which it was started.
	Home string `json:"home"`
	Cwd  string `json:"cwd"`
	// Profile, such as "web", and Version are empty if DSH does not reveal them.
	Profile string `json:"profile"`
	Version string `json:"version"`
	// DataDir is the place under Home for the plugin's files. It may not exist yet.
	DataDir string `json:"-"`

	id        string
	peer      *peer
	callbacks atomic.Int64
}

// Abs resolves a path against the folder in which DSH was started, and a leading
// ~ to the user's home, if there is one.
func (h *Host) Abs(path string) string {
	abs, err := textfile.Abs(h.Cwd, path)
	if err != nil {
		return filepath.Join(h.Cwd, path)
	}
	return abs
}

// warn tells the user, once, on DSH's standard error.
func (h *Host) warn(message string) { _ = h.peer.notify("warn", message) }

func (h *Host) invalidRow(err error) error {
	file := "the profile's cordis.patch.yml"
	if h.Profile != "" {
		file = filepath.Join(h.Home, "profiles", h.Profile, "cordis.patch.yml")
	}
	return fmt.Errorf("invalid config: %w. Correct the row %q in %s", err, h.id, file)
}

// ErrNoService means that no loaded plugin provides the service. One may later.
var ErrNoService = errors.New("no such service")

// Service is an object that another plugin provides to DSH.
type Service struct {
	// Name is the name under which it was found.
	Name string `json:"name"`
	// Protocol is its "protocol" property, if that is a string.
	Protocol string   `json:"protocol"`
	Methods  []string `json:"methods"`
	// Instance changes when the provider is reloaded, and so has forgotten what
	// was registered with it.
	Instance int `json:"instance"`

	host *Host
}

// Service returns the first of the named services that exists now, or [ErrNoService].
func (h *Host) Service(ctx context.Context, names ...string) (*Service, error) {
	var found *Service
	if err := h.peer.call(ctx, "service/find", names, &found); err != nil {
		return nil, err
	}
	if found == nil {
		return nil, fmt.Errorf("%w: %s", ErrNoService, strings.Join(names, ", "))
	}
	found.host = h
	return found, nil
}

// Call runs a method with arguments that JSON can hold, awaits it, and decodes
// its value into result, which may be nil. It returns [ErrNoService] if the
// service has gone. If the method returns a function, or an object with a
// dispose method, that is called when this program ends.
func (s *Service) Call(ctx context.Context, method string, result any, args ...any) error {
	var answer struct {
		Gone  bool `json:"gone"`
		Value any  `json:"value"`
	}
	answer.Value = result
	err := s.host.peer.call(ctx, "service/call", map[string]any{"name": s.Name, "method": method, "args": args}, &answer)
	if err == nil && answer.Gone {
		err = ErrNoService
	}
	if err != nil {
		return fmt.Errorf("%s.%s: %w", s.Name, method, err)
	}
	return nil
}

// Callback stands for a Go function anywhere in the arguments of [Service.Call].
// The service receives an async JavaScript function.
type Callback struct {
	Method string `json:"$bridgeCallback"`
}

// Callback makes run callable by other plugins for as long as this program
// lives. An error from run rejects the caller's promise.
func (h *Host) Callback(run func(ctx context.Context, args []json.RawMessage) (any, error)) Callback {
	method := "callback/" + strconv.FormatInt(h.callbacks.Add(1), 10)
	handle(h.peer, method, run)
	return Callback{method}
}
