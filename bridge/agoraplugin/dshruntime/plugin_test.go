//go:build unix

package dshruntime_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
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
	// AtEnd holds the lines back, so that sending them does not slow DSH.
	AtEnd bool
	// Settled is what comes of each ask in turn. One that is open waits until it
	// is withdrawn, and past the last nobody is there.
	Settled []agora.Ask
}

// line is one line of the response: an event or, at the end, the outcome.
type line struct {
	Event  *agora.Event
	Result *runtime.Result
	Error  string
}

// lineWriter is a job's sink. It shows each ask as an event.
type lineWriter struct {
	cancel  context.CancelFunc
	steers  chan string
	settled chan agora.Ask
	asking  sync.WaitGroup

	mu    sync.Mutex
	w     http.ResponseWriter
	atEnd bool
	held  []byte
}

func (l *lineWriter) Emit(e agora.Event) { l.write(line{Event: &e}) }

func (l *lineWriter) Steers() <-chan string { return l.steers }

func (l *lineWriter) Ask(ctx context.Context, inquiry agora.Inquiry) (agora.Ask, error) {
	l.asking.Add(1)
	defer l.asking.Done()
	l.Emit(agora.Event{Type: "asked", Ask: &agora.Ask{Inquiry: inquiry}})
	ask, ok := <-l.settled
	if !ok {
		return runtime.Unattended{}.Ask(ctx, inquiry)
	}
	if ask.Status == agora.AskOpen {
		<-ctx.Done()
		l.Emit(agora.Event{Type: "withdrawn"})
	}
	return ask, ctx.Err()
}

func (l *lineWriter) write(v line) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.held = fmt.Appendf(l.held, "%s\n", agora.ObjectOf(v)); l.atEnd && v.Result == nil {
		return
	}
	_, _ = l.w.Write(l.held)
	l.held = nil
	_ = http.NewResponseController(l.w).Flush()
}

type program struct {
	host  *bridge.Host
	sinks sync.Map // by dispatch id
}

func testPlugin() *bridge.Plugin {
	var p program
	return &bridge.Plugin{
		Package: "dsh-runtime-test", ID: "runtime-test",
		Setup: func(_ context.Context, host *bridge.Host) error {
			p.host = host
			return nil
		},
		Tools:  []bridge.Tool{bridge.NewTool("attend", "Run a prompt.", p.attend)},
		Routes: []bridge.Route{{Path: "/run", Handler: http.HandlerFunc(p.run)}},
		Commands: []bridge.Command{
			{Name: "cancel-job", Description: "Cancel a job.", Run: p.cancel},
			{Name: "steer-job", Description: "Steer a job.", Run: p.steer},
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
	sink := &lineWriter{w: w, atEnd: o.AtEnd, cancel: cancel, steers: make(chan string), settled: make(chan agora.Ask, len(o.Settled))}
	for _, ask := range o.Settled {
		sink.settled <- ask
	}
	close(sink.settled)
	p.sinks.Store(o.Job.DispatchID, sink)
	agent := dshruntime.New(p.host, dshruntime.Options{Settings: func() dshruntime.Settings { return o.Settings }, BarePrompt: !o.Wrap})
	result, err := agent.Run(ctx, o.Job, sink)
	last := line{Result: &result}
	if err != nil {
		last.Error = err.Error()
	}
	if failure, ok := errors.AsType[*runtime.Failure](err); ok {
		last.Error = string(failure.Reason) + ": " + last.Error
	}
	sink.asking.Wait()
	sink.write(last)
}

func (p *program) cancel(_ context.Context, _ bridge.Call, id string) (string, error) {
	sink, _ := p.sinks.Load(id)
	sink.(*lineWriter).cancel()
	return "cancelled", nil
}

func (p *program) steer(_ context.Context, _ bridge.Call, input string) (string, error) {
	id, text, _ := strings.Cut(input, " ")
	sink, _ := p.sinks.Load(id)
	sink.(*lineWriter).steers <- text
	sink.(*lineWriter).steers <- "" // is ignored, and taken only once DSH has the first
	return "steered", nil
}

type attendInput struct {
	Prompt string `json:"prompt"`
}

// attend uses a session directly, and returns its tools' results.
func (p *program) attend(ctx context.Context, _ bridge.Call, in attendInput) (results bridge.Result, err error) {
	session, err := p.host.OpenSession(ctx, bridge.SessionOptions{Preset: "standard"})
	if err != nil {
		return results, err
	}
	err = session.Prompt(ctx, in.Prompt)
	for event := (bridge.SessionEvent{}); err == nil && event.Kind != bridge.SessionIdle; {
		if event, err = session.Next(ctx); event.Kind == bridge.SessionToolResult {
			results.Text += event.Text + "\n"
		}
	}
	return results, errors.Join(err, session.Release(ctx))
}
