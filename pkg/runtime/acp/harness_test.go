//go:build unix

package acp_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/runtime"
	"github.com/agora/agora/pkg/runtime/acp"
	agents "github.com/agora/agora/pkg/testkit/acp"
	"github.com/agora/agora/pkg/testkit/check"
)

func TestMain(m *testing.M) {
	agents.Main()
	if err := os.Setenv("GORACE", "atexit_sleep_ms=0"); err != nil { // for the puppets
		panic(err)
	}
	goleak.VerifyTestMain(m)
}

// run is one job, and the sink that records it.
type run struct {
	runtime.Unattended
	t       *testing.T
	command []string
	opts    acp.Options
	job     runtime.Job
	// decide settles an ask. By default it allows.
	decide func(context.Context) (agora.Ask, error)
	onText func()
	ctx    context.Context
	cancel context.CancelCauseFunc

	mu     sync.Mutex
	events []agora.Event
	asked  []agora.ToolCall
	result runtime.Result
	err    error
}

func newRun(t *testing.T, command ...string) *run {
	r := &run{t: t, command: command, job: runtime.Job{Dir: t.TempDir(), Attempt: 1}, onText: func() {}}
	r.ctx, r.cancel = context.WithCancelCause(t.Context())
	r.decide = func(context.Context) (agora.Ask, error) { return agora.Ask{Status: agora.AskAllowed}, nil }
	return r
}

func puppet(t *testing.T, traits ...string) *run { return newRun(t, agents.Puppet(traits...)...) }

func deny(context.Context) (agora.Ask, error) {
	return agora.Ask{Status: agora.AskDenied, DecidedBy: "user:admin", Comment: "not there"}, nil
}

var errStopped = errors.New("stopped by the test")

func (r *run) stop() { r.cancel(errStopped) }

func (r *run) prompt(lines ...string) *run {
	r.job.Prompt = strings.Join(lines, "\n")
	agent := acp.Of(func() *exec.Cmd { return exec.Command(r.command[0], r.command[1:]...) }, r.opts)
	r.result, r.err = agent.Run(r.ctx, r.job, r)
	return r
}

func (r *run) Emit(e agora.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.events = append(r.events, e); e.Type == agora.EventText {
		r.onText()
	}
}

func (r *run) Ask(ctx context.Context, q agora.Inquiry) (agora.Ask, error) {
	r.mu.Lock()
	r.asked = append(r.asked, *q.Call)
	r.mu.Unlock()
	return r.decide(ctx)
}

func (r *run) text() string {
	var text strings.Builder
	for _, e := range r.events {
		if e.Type == agora.EventText {
			text.WriteString(e.Text)
		}
	}
	return text.String()
}

// story returns the events but progress and usage, a line each.
func (r *run) story() (lines []string) {
	for _, e := range r.events {
		if e.Type != agora.EventProgress && e.Type != agora.EventUsage {
			kind := string(e.Type)
			if e.IsError {
				kind += "!"
			}
			lines = append(lines, strings.Join(strings.Fields(fmt.Sprint(e.Step, " ", kind, " ", e.Tool, " ", e.Reason, " ", e.Text)), " "))
		}
	}
	return lines
}

func (r *run) answers(want string) *run {
	r.t.Helper()
	if r.err != nil {
		r.t.Fatal(r.err)
	}
	check.Equal(r.t, "answer", r.text(), want)
	return r
}

func (r *run) fails(reason agora.FailureReason, parts ...string) *run {
	r.t.Helper()
	failure, ok := errors.AsType[*runtime.Failure](r.err)
	if !ok || failure.Reason != reason {
		r.t.Fatalf("Run = %#v (%[1]v), want %s", r.err, reason)
	}
	for _, part := range parts {
		if !strings.Contains(r.err.Error(), part) {
			r.t.Errorf("%q is missing from: %v", part, r.err)
		}
	}
	return r
}

func spent(input, output, total, calls int64) agora.Usage {
	return agora.Usage{InputTokens: &input, OutputTokens: &output, TotalTokens: &total, ToolCalls: &calls}
}
