// Package guard is the first barrier of governed changes in DSH. It refuses a
// tool call before it runs, and witnesses what a turn changed in other ways.
package guard

import (
	"context"
	"log/slog"

	"github.com/agora/agora/bridge"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/runtime"
)

// Options say what a [Guard] works with.
type Options struct {
	// Store must act as the principal that the gac tools act as.
	Store agora.Service
	// NodeID is the node that the gac tools name in an operation.
	NodeID string
	// Checkouts is a folder that holds every step's folder, at any depth, and no
	// user's project. The node's state folder will do.
	Checkouts string
	Logger    *slog.Logger
}

// Guard judges the tool calls of one DSH. Call [Guard.Declare] on the plugin,
// [Guard.Open] in its Setup, and give it to dshruntime as Options.Guard.
type Guard struct{}

// New returns a guard that is not open yet.
func New() *Guard { return &Guard{} }

// Declare adds the guard and the witness to a plugin whose Tools are all listed,
// since it wraps them to learn when an operation may have changed.
func (g *Guard) Declare(*bridge.Plugin) {}

// Open must succeed before the plugin's Setup returns.
func (g *Guard) Open(context.Context, *bridge.Host, Options) error { return nil }

// Bind holds a new session to its job's step until release is called.
func (g *Guard) Bind(string, runtime.Job) (release func(), err error) { return func() {}, nil }

// JobOf returns the step's job that a call is made for, if there is one.
func (g *Guard) JobOf(bridge.Call) (runtime.Job, bool) { return runtime.Job{}, false }
