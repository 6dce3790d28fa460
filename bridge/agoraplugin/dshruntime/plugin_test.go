//go:build unix

package dshruntime_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"sync"
	"testing"

	"github.com/agora/agora/bridge"
	"github.com/agora/agora/bridge/agoraplugin/dshruntime"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/runtime"
)

// The test binary is also the program of a plugin that runs the jobs it is posted.
func TestMain(m *testing.M) {
	if os.Args[len(os.Args)-1] == "serve" {
		testPlugin().Main()
	}
	os.Exit(m.Run())
}

// order is one job, and the runtime to run it on.
type order struct {
	Job      runtime.Job
	Settings dshruntime.Settings
	Wrap     bool
}

// line is one line of the response: an event or, at the end, the outcome.
type line struct {
	Event  *agora.Event
	Result *runtime.Result
	Error  string
}

type lineWriter struct {
	runtime.Unattended
	w http.ResponseWriter
}

func (l lineWriter) Emit(e agora.Event) { l.write(line{Event: &e}) }

func (l lineWriter) write(v line) {
	fmt.Fprintf(l.w, "%s\n", agora.ObjectOf(v))
	_ = http.NewResponseController(l.w).Flush()
}

type program struct {
	host    *bridge.Host
	cancels sync.Map // by dispatch id
}

func testPlugin() *bridge.Plugin {
	var p program
	return &bridge.Plugin{
		Package: "dsh-runtime-test", ID: "runtime-test",
		Setup: func(_ context.Context, host *bridge.Host) error {
			p.host = host
			return nil
		},
		Tools:  []bridge.Tool{bridge.NewTool("attend", "Run a prompt.", p.attendAsTool)},
		Routes: []bridge.Route{{Path: "/run", Handler: http.HandlerFunc(p.run)}},
		Commands: []bridge.Command{
			{Name: "cancel-job", Description: "Cancel a job.", Run: p.cancel},
			{Name: "attend", Description: "Run a prompt, and say yes to everything.", Run: p.attend},
			{Name: "pid", Description: "Name the program.", Run: func(context.Context, bridge.Call, string) (string, error) {
				return fmt.Sprint(os.Getpid()), nil
			}},
		},
	}
}

func (p *program) run(w http.ResponseWriter, r *http.Request) {
	var o order
	body, err := io.ReadAll(r.Body)
	if err = errors.Join(err, agora.DecodeJSON(body, &o)); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	p.cancels.Store(o.Job.DispatchID, cancel)
	agent := dshruntime.New(p.host, dshruntime.Options{Settings: func() dshruntime.Settings { return o.Settings }, BarePrompt: !o.Wrap})
	result, err := agent.Run(ctx, o.Job, lineWriter{w: w})
	last := line{Result: &result}
	if err != nil {
		last.Error = err.Error()
	}
	lineWriter{w: w}.write(last)
}

func (p *program) cancel(_ context.Context, _ bridge.Call, id string) (string, error) {
	cancel, ok := p.cancels.Load(id)
	if !ok {
		return "", errors.New("no such job")
	}
	cancel.(context.CancelFunc)()
	return "cancelled", nil
}

type attendInput struct {
	Prompt string `json:"prompt"`
}

func (p *program) attendAsTool(ctx context.Context, call bridge.Call, in attendInput) (bridge.Result, error) {
	results, err := p.attend(ctx, call, in.Prompt)
	return bridge.Result{Text: results}, err
}

// attend uses a session directly, and returns its tools' results.
func (p *program) attend(ctx context.Context, _ bridge.Call, prompt string) (results string, err error) {
	session, err := p.host.OpenSession(ctx, bridge.SessionOptions{
		Preset:  "standard",
		Approve: func(_ context.Context, a bridge.Approval) bool { return a.Tool == "bash" && a.CallID != "" },
		Ask: func(_ context.Context, questions []bridge.Question) ([]bridge.Answer, error) {
			return []bridge.Answer{{ID: questions[0].ID, Selected: questions[0].Options[1:]}}, nil
		},
	})
	if err != nil {
		return "", err
	}
	err = session.Prompt(ctx, prompt)
	for event := (bridge.SessionEvent{}); err == nil && event.Kind != bridge.SessionIdle; {
		if event, err = session.Next(ctx); event.Kind == bridge.SessionToolResult {
			results += event.Text + "\n"
		}
	}
	return results, errors.Join(err, session.Release(ctx))
}
