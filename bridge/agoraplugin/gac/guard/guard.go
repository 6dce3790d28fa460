// Package guard is the first barrier of governed changes in DSH. It refuses a
// tool call before it runs, and witnesses what a turn changed in other ways.
// The verdicts are package govern's.
package guard

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/agora/agora/bridge"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/govern"
	"github.com/agora/agora/pkg/project"
	"github.com/agora/agora/pkg/scope"
)

const (
	guardName = "gac"
	// timeout leaves room for the witness's look at a large checkout.
	timeout = lookTimeout + 10*time.Second
)

// Store is what the guard needs of [agora.Service].
type Store interface {
	OperationBegin(context.Context, agora.OperationBeginParams) (agora.Operation, error)
	OperationGet(context.Context, agora.OperationGetParams) (agora.Operation, error)
	OperationLease(context.Context, agora.OperationLeaseParams) (agora.Operation, error)
	OperationWitness(context.Context, agora.OperationWitnessParams) (agora.Witness, error)
	ExemptionSpend(context.Context, agora.ExemptionSpendParams) (agora.Consent, error)
}

// Options say what a [Guard] works with.
type Options struct {
	// Store must act as the principal that the gac tools act as.
	Store Store
	// NodeID is the node that the gac tools name in an operation.
	NodeID string
	// Checkouts is a folder that holds every step's folder, at any depth, and no
	// user's project. The node's state folder will do.
	Checkouts string
	Logger    *slog.Logger
}

// Guard judges the tool calls of one DSH. Call [Guard.Declare] on the plugin,
// [Guard.Open] in its Setup, and give it to dshruntime as Options.Guard.
type Guard struct {
	opts Options

	mu    sync.Mutex
	steps map[string]*boundStep // by session
	mains map[string]*mainAgent // by session, during its turn
}

// New returns a guard that is not open yet.
func New() *Guard { return &Guard{steps: map[string]*boundStep{}, mains: map[string]*mainAgent{}} }

// Declare adds the guard and the witness to a plugin whose Tools are all listed,
// since it wraps them to learn when an operation may have changed.
func (g *Guard) Declare(p *bridge.Plugin) {
	p.Guards = append(p.Guards, bridge.Guard{
		Name: guardName, Marker: project.File, Harmless: govern.HarmlessTools(), Timeout: timeout, Check: g.check, Turn: g.turn,
	})
	for i, tool := range p.Tools {
		p.Tools[i].Run = func(ctx context.Context, call bridge.Call, arguments json.RawMessage) (bridge.Result, error) {
			if m := g.atWork(call.SessionID); m != nil {
				m.settle(ctx) // what was done so far is set against the assessment that it was done under
			}
			defer func() {
				if m := g.atWork(call.SessionID); m != nil {
					m.forgetOperation()
				}
			}()
			return tool.Run(ctx, call, arguments)
		}
	}
}

// Open must succeed before the plugin's Setup returns.
func (g *Guard) Open(ctx context.Context, host *bridge.Host, opts Options) (err error) {
	opts.Logger = cmp.Or(opts.Logger, slog.Default())
	if err = os.MkdirAll(opts.Checkouts, 0o700); err == nil {
		opts.Checkouts, err = filepath.EvalSymlinks(opts.Checkouts)
	}
	if err != nil {
		return fmt.Errorf("find the folder for checkouts: %w", err)
	}
	g.opts = opts
	return host.GuardFolder(ctx, guardName, opts.Checkouts)
}

func (g *Guard) check(ctx context.Context, call bridge.Call, asked bridge.ToolUse) error {
	use := govern.ToolUse{Tool: asked.Tool, Arguments: asked.Arguments, Nested: asked.Nested}
	if call.RootSessionID == "" {
		return govern.UnboundDenial("this subagent's main agent is not loaded")
	}
	if step := g.step(call); step != nil {
		if denial := step.seat.Judge(use, writeCheck(step.job.Dir, call)); denial != nil {
			return denial
		}
		return nil
	}
	m := g.main(call)
	if m == nil || call.Cwd != call.RootCwd && g.holdsCheckout(call.Cwd) {
		return govern.UnboundDenial("this session is in a step's checkout, and is not doing that step")
	}
	return m.check(ctx, call, use)
}

// writeCheck judges within root a path that may be relative to a subagent's folder.
func writeCheck(root string, call bridge.Call) govern.WriteCheck {
	return func(allowed scope.Scope, path string) scope.Verdict {
		if call.Cwd != call.RootCwd && !filepath.IsAbs(path) {
			path = call.Cwd + string(filepath.Separator) + path // Join would cancel a ".." that follows a link
		}
		return allowed.Check(root, path)
	}
}

func (g *Guard) holdsCheckout(dir string) bool {
	_, err := scope.Resolve(g.opts.Checkouts, dir)
	return err == nil
}

// main returns the main agent that a call is made for, or nil in a checkout.
func (g *Guard) main(call bridge.Call) *mainAgent {
	if m := g.atWork(call.RootSessionID); m != nil {
		return m
	}
	if g.holdsCheckout(call.RootCwd) {
		return nil
	}
	root, err := filepath.EvalSymlinks(call.RootCwd)
	if err != nil {
		root = call.RootCwd // its project file cannot be read, which blocks writes
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.mains[call.RootSessionID] == nil {
		g.mains[call.RootSessionID] = &mainAgent{guard: g, sessionID: call.RootSessionID, root: root, excused: map[string]bool{}}
	}
	return g.mains[call.RootSessionID]
}

func (g *Guard) atWork(sessionID string) *mainAgent {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.mains[sessionID]
}

func (g *Guard) turn(ctx context.Context, call bridge.Call, phase bridge.TurnPhase) string {
	m := g.main(call)
	if m == nil {
		return ""
	}
	switch phase {
	case bridge.TurnStarted:
		m.startTurn(ctx)
		return ""
	case bridge.TurnStopping:
		return m.stopTurn(ctx)
	}
	g.mu.Lock()
	delete(g.mains, call.SessionID)
	g.mu.Unlock()
	return m.endTurn(ctx)
}
