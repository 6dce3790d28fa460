// Package extensions lets other DSH plugins add runtimes to Agora's node.
//
// A plugin registers a dsh-agora.extension/v1 object with the service dshAgora.
// The JavaScript only holds those objects and calls them. This package decides
// which are admitted, and which runtime gets each dispatch.
package extensions

import (
	"context"
	_ "embed"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/agora/agora/bridge"
	"github.com/agora/agora/manifest/conformance"
	"github.com/agora/agora/pkg/node"
	"github.com/agora/agora/pkg/runtime/extension"
)

// BuiltInID is the extension id of DSH's own sessions.
const BuiltInID = "dsh-runtime"

var (
	//go:embed js/extensions.js
	serviceSource string
	//go:embed js/sdk.js
	sdkSource string
)

// Modules returns the JavaScript that a plugin with a [Registry] must declare.
func Modules() []bridge.Module {
	return []bridge.Module{{Name: "extensions", Source: serviceSource}, {Name: "sdk", Source: sdkSource, Exported: true}}
}

// Options configures a [Registry]. All are required.
type Options struct {
	NodeID string
	Policy extension.Policy
	// BuiltIn are the agents that DSH's sessions run, unless an extension claims them.
	BuiltIn []node.Agent
	Logger  *slog.Logger
}

// Registry is the extensions that DSH's plugins have registered.
type Registry struct {
	host  *bridge.Host
	opts  Options
	state atomic.Pointer[state]
	first <-chan struct{} // closed when the extensions from DSH's boot are decided

	lastRun atomic.Int64
	sinks   sync.Map // of runtime.Sink, by run
}

// state never changes.
type state struct {
	entries  []*entry // in the order of registration
	outdated chan struct{}
}

// New returns an empty registry. [Registry.Serve] fills it.
func New(host *bridge.Host, opts Options) *Registry {
	empty := &state{outdated: make(chan struct{})}
	r := &Registry{host: host, opts: opts, first: empty.outdated}
	r.state.Store(empty)
	bridge.Handle(host, "extensions/progress", r.progress)
	return r
}

// Serve decides on each registration, until ctx ends or DSH has gone.
// Registrations outlive this program, so the next one decides on them afresh.
func (r *Registry) Serve(ctx context.Context) {
	var list struct {
		Revision      int            `json:"revision"`
		Registrations []registration `json:"registrations"`
	}
	for seen := -1; ; seen = list.Revision {
		list.Registrations = nil
		err := r.host.Call(ctx, "extensions/list", seen, &list)
		r.update(ctx, list.Registrations)
		if err != nil {
			if ctx.Err() == nil {
				r.opts.Logger.Error("no extension can be registered", "error", err)
			}
			return
		}
	}
}

func (r *Registry) update(ctx context.Context, registrations []registration) {
	before := r.state.Load()
	now := &state{outdated: make(chan struct{})}
	var decided []*entry
	for _, reg := range registrations {
		if i := slices.IndexFunc(before.entries, func(e *entry) bool { return e.Handle == reg.Handle }); i >= 0 {
			now.entries = append(now.entries, before.entries[i])
			continue
		}
		e := &entry{registration: reg, registry: r}
		e.refusal = e.admit(ctx, now)
		now.entries, decided = append(now.entries, e), append(decided, e)
	}
	if ctx.Err() != nil {
		return // what was cut short was not refused, and work in hand keeps its runtime
	}
	r.state.Store(now)
	close(before.outdated)
	for _, e := range decided {
		e.announce(ctx)
	}
}

// AwaitFirst waits for the decisions on what was registered while DSH booted.
// It returns false if ctx ended first.
func (r *Registry) AwaitFirst(ctx context.Context) bool {
	select {
	case <-r.first:
		return true
	case <-ctx.Done():
		return false
	}
}

func (s *state) admitted() []*entry {
	return slices.DeleteFunc(slices.Clone(s.entries), func(e *entry) bool { return e.refusal != nil })
}

// Refusal says why an extension was not admitted.
type Refusal struct {
	ID     string `json:"id"`
	Reason string `json:"reason"`
}

// List returns every registration, in order.
func (r *Registry) List() (admitted []conformance.Shape, refused []Refusal) {
	for _, e := range r.state.Load().entries {
		if e.refusal == nil {
			admitted = append(admitted, e.shape)
		} else {
			refused = append(refused, Refusal{e.shape.ID, e.refusal.Error()})
		}
	}
	return admitted, refused
}
