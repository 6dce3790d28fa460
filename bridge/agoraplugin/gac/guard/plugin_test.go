//go:build unix

package guard_test

import (
	"context"
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/agora/agora/bridge"
	"github.com/agora/agora/bridge/agoraplugin/dshruntime"
	"github.com/agora/agora/bridge/agoraplugin/gac/guard"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/app"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/gcfloor"
	"github.com/agora/agora/pkg/project"
	"github.com/agora/agora/pkg/runtime"
)

// The test binary is also the program of a plugin with the guard and a real store.
func TestMain(m *testing.M) {
	if os.Args[len(os.Args)-1] == "serve" {
		gcfloor.Keep() // as `agora bridge serve` does
		testPlugin().Main()
	}
	os.Exit(m.Run())
}

// These are in DSH's home. While downFile exists the program does not start.
const (
	checkoutsDir = "checkouts"
	downFile     = "down"
)

//go:embed testdata/timer.js
var timerModule string

type program struct {
	app   *app.App
	store agora.Service
	steps runtime.Runtime
}

func testPlugin() *bridge.Plugin {
	p, g := &program{}, guard.New()
	idle := func(context.Context, bridge.Call, struct{}) (bridge.Result, error) {
		return bridge.Result{Text: "done"}, nil
	}
	plugin := &bridge.Plugin{
		Package: "dsh-guard-test", ID: "guard-test",
		Setup:   func(ctx context.Context, host *bridge.Host) error { return p.setup(ctx, host, g) },
		Start:   func(ctx context.Context, _ *bridge.Host) error { return p.app.Run(ctx, func() error { return nil }) },
		Modules: []bridge.Module{{Name: "timer", Source: timerModule}},
		Tools: []bridge.Tool{
			bridge.NewTool("gac_project", "Assess a change.", p.assess),
			bridge.NewTool("gac_expert", "Do nothing.", idle),
			bridge.NewTool("stranger", "Do nothing.", idle),
		},
		Commands: []bridge.Command{
			command("operation", p.operation), command("release", p.release), command("exempt", p.exempt),
			command("step", p.step), command("confine", p.confine), command("time", timeCalls),
			command("pid", func(context.Context, bridge.Call, struct{}) (int, error) { return os.Getpid(), nil }),
		},
	}
	g.Declare(plugin)
	return plugin
}

// command takes JSON and gives JSON.
func command[In, Out any](name string, run func(context.Context, bridge.Call, In) (Out, error)) bridge.Command {
	return bridge.Command{Name: name, Description: name, Run: func(ctx context.Context, call bridge.Call, input string) (string, error) {
		var in In
		if err := agora.DecodeJSON([]byte(input), &in); err != nil {
			return "", err
		}
		out, err := run(ctx, call, in)
		return string(agora.ObjectOf(out)), err
	}}
}

func (p *program) setup(ctx context.Context, host *bridge.Host, g *guard.Guard) (err error) {
	if _, err := os.Stat(filepath.Join(host.Home, downFile)); err == nil {
		return errors.New("the test keeps it down")
	}
	settings := config.Server{DB: filepath.Join(host.Home, "store.db"), Listen: "127.0.0.1:0", AdminToken: rand.Text() + rand.Text()}
	if p.app, err = app.Open(ctx, settings, nil, slog.New(slog.DiscardHandler)); err != nil {
		return err
	}
	p.store = p.app.As(agora.Principal{Name: agora.ClientName("gac"), Scopes: []agora.Scope{agora.ScopeClient}})
	p.steps = dshruntime.ExcuseStop(dshruntime.New(host, dshruntime.Options{Guard: g}))
	return g.Open(ctx, host, guard.Options{Store: p.store, NodeID: app.LocalNode, Checkouts: filepath.Join(host.Home, checkoutsDir)})
}

func mainAgent(call bridge.Call) agora.MainAgent {
	file, _ := os.ReadFile(filepath.Join(call.Cwd, project.File)) // the store refuses none
	return agora.MainAgent{Checkout: agora.Checkout{NodeID: app.LocalNode, Root: call.Cwd}, SessionID: call.SessionID, ProjectFile: file}
}

func (p *program) assess(ctx context.Context, call bridge.Call, in agora.Assessment) (bridge.Result, error) {
	op, err := p.store.OperationAssess(ctx, agora.OperationAssessParams{MainAgent: mainAgent(call), Assessment: in})
	return bridge.Result{Text: string(op.Status)}, err
}

func (p *program) operation(ctx context.Context, call bridge.Call, _ struct{}) (agora.Operation, error) {
	return p.store.OperationGet(ctx, agora.OperationGetParams{SessionID: call.SessionID})
}

func (p *program) release(ctx context.Context, _ bridge.Call, id string) (agora.Operation, error) {
	return p.store.OperationLease(ctx, agora.OperationLeaseParams{ID: id, Release: true})
}

func (p *program) exempt(ctx context.Context, call bridge.Call, path string) (agora.Consent, error) {
	asked, err := p.store.ConsentRequest(ctx, agora.ConsentRequestParams{MainAgent: mainAgent(call), Path: path, Reason: "a test"})
	if err != nil {
		return asked, err
	}
	admin := agora.Principal{Name: agora.UserName("admin"), Scopes: []agora.Scope{agora.ScopeHuman, agora.ScopeAdmin}}
	return p.app.As(admin).ConsentDecide(ctx, agora.ConsentDecideParams{ID: asked.ID, Verdict: agora.Allow})
}

type silent struct{ runtime.Unattended }

func (silent) Emit(agora.Event) {}

func (p *program) step(ctx context.Context, _ bridge.Call, job runtime.Job) (runtime.Result, error) {
	return p.steps.Run(ctx, job, silent{})
}

func (p *program) confine(ctx context.Context, call bridge.Call, argv []string) ([]string, error) {
	return p.steps.(runtime.Sandbox).Confine(ctx, runtime.Job{Dir: call.Cwd}, argv)
}

func timeCalls(ctx context.Context, call bridge.Call, request json.RawMessage) (times [][]float64, err error) {
	err = call.Host.Call(ctx, "timer/run", request, &times)
	return times, err
}
