package bridge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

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
	method := h.newMethod("callback")
	handle(h.peer, method, run)
	return Callback{method}
}
