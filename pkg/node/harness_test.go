package node_test

import (
	"context"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/node"
	"github.com/agora/agora/pkg/runtime"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

const (
	nodeID   = "n"
	patience = 40 * time.Second
)

// rig is a store with the makings of one node, whose only agent is "a".
type rig struct {
	*testing.T
	store  *testkit.Store
	caller agora.Service
	link   *tap
	opts   node.Options
	agent  node.Agent // without its runtime
	log    logBuffer
}

// eachTransport runs test in parallel with the other tests, on each transport.
func eachTransport(t *testing.T, test func(*rig)) {
	t.Parallel()
	testkit.EachTransport(t, func(t *testing.T, s *testkit.Store) { test(newRig(t, s)) })
}

func newRig(t *testing.T, s *testkit.Store) *rig {
	r := &rig{T: t, store: s, caller: s.Client("c"), link: &tap{Store: s.Node(nodeID)}}
	r.opts = node.Options{ID: nodeID, StateDir: t.TempDir(), Logger: slog.New(slog.NewTextHandler(io.MultiWriter(&r.log, t.Output()), nil))}
	r.agent.AgentRef = "a"
	return r
}

// running is a node in the middle of Run.
type running struct {
	*node.Node
	drain context.CancelFunc
	done  chan struct{}
	err   error
}

// launch runs a node until the test ends.
func (r *rig) launch(agent runtime.Runtime) *running {
	r.Helper()
	opts := r.opts
	opts.Agents = append(opts.Agents, r.agent)
	opts.Agents[len(opts.Agents)-1].Runtime = agent
	n, err := node.New(r.link, opts)
	check.OK(r, err)
	ctx, cancel := context.WithCancel(context.Background())
	run := &running{Node: n, drain: cancel, done: make(chan struct{})}
	go func() {
		defer close(run.done)
		run.err = n.Run(ctx)
	}()
	r.Cleanup(func() { r.abort(run) })
	return run
}

// start launches a node and waits until it has registered.
func (r *rig) start(agent runtime.Runtime) *running {
	r.Helper()
	n := r.launch(agent)
	receive(r, n.Ready())
	return n
}

func (r *rig) abort(n *running) {
	r.Helper()
	n.Abort()
	receive(r, n.done)
}

func receive[T any](r *rig, c <-chan T) (v T) {
	r.Helper()
	select {
	case v = <-c:
	case <-time.After(patience):
		r.Fatal("timed out")
	}
	return v
}

func (r *rig) logged(text string) {
	r.Helper()
	check.Eventually(r, "the log says "+text, func() bool { return strings.Contains(r.log.String(), text) })
}

func (r *rig) registered() {
	r.Helper()
	check.Eventually(r, "the store knows the node", func() bool {
		_, err := r.caller.NodeGet(r.Context(), agora.NodeParams{NodeID: nodeID})
		return err == nil
	})
}

// files lists the results in a subfolder of the node's state.
func (r *rig) files(folder string) []string {
	paths, _ := filepath.Glob(filepath.Join(r.opts.StateDir, folder, "*.json"))
	return paths
}

func (r *rig) spoolHolds(n int) {
	r.Helper()
	check.Eventually(r, "the spool is as expected", func() bool { return len(r.files("spool")) == n })
}

func (r *rig) read(path string) string {
	r.Helper()
	data, err := os.ReadFile(path)
	check.OK(r, err)
	return string(data)
}

func (r *rig) create(request agora.Request) string {
	r.Helper()
	d, err := r.caller.DispatchCreate(r.Context(), agora.DispatchCreateParams{Request: request})
	check.OK(r, err)
	return d.ID
}

func (r *rig) send(prompt string) string {
	r.Helper()
	return r.create(agora.Request{Prompt: prompt})
}

func (r *rig) get(id string) agora.Dispatch {
	r.Helper()
	d, err := r.caller.DispatchGet(r.Context(), agora.DispatchGetParams{ID: id})
	check.OK(r, err)
	return d
}

func (r *rig) cancel(id string) {
	r.Helper()
	_, err := r.caller.DispatchCancel(r.Context(), agora.DispatchCancelParams{ID: id})
	check.OK(r, err)
}

// follow returns a dispatch's events, up to its end or until enough is true of them.
func (r *rig) follow(id string, enough func([]agora.Event) bool) (all []agora.Event) {
	r.Helper()
	ctx, cancel := context.WithTimeout(r.Context(), patience)
	defer cancel()
	for events, err := range r.caller.DispatchFollow(ctx, agora.DispatchFollowParams{ID: id}) {
		check.OK(r, err)
		if all = append(all, events...); enough != nil && enough(all) {
			break
		}
	}
	return all
}

// streamed waits until the store has exactly this text of a dispatch.
func (r *rig) streamed(id, want string) {
	r.Helper()
	if got := liveText(r.follow(id, func(events []agora.Event) bool { return liveText(events) == want })); got != want {
		r.Fatalf("live text = %.100q (%d bytes), want %.100q (%d bytes)", got, len(got), want, len(want))
	}
}

// liveText returns the text of the last attempt.
func liveText(events []agora.Event) string {
	var text strings.Builder
	for _, e := range events {
		switch e.Type {
		case agora.EventStarted:
			text.Reset()
		case agora.EventText:
			text.WriteString(e.Text)
		}
	}
	return text.String()
}

func (r *rig) ended(id string) agora.Dispatch {
	r.Helper()
	d, err := r.caller.DispatchGet(r.Context(), agora.DispatchGetParams{ID: id, WaitMS: int(patience.Milliseconds())})
	check.OK(r, err)
	return d
}

func (r *rig) completed(id string, attempt int, answer string) agora.Dispatch {
	r.Helper()
	d := r.ended(id)
	if d.Status != agora.Completed || d.Attempt != attempt || d.Answer() != answer {
		r.Fatalf("%s in attempt %d with answer %.100q and error %q; want attempt %d to answer %.100q", d.Status, d.Attempt, d.Answer(), d.Error, attempt, answer)
	}
	return d
}

func (r *rig) failed(id, reason string) agora.Dispatch {
	r.Helper()
	d := r.ended(id)
	if d.Status != agora.Failed || d.Attempt != 1 || !strings.Contains(string(d.Error), reason) {
		r.Fatalf("%s in attempt %d with error %q; want the first to fail with %q", d.Status, d.Attempt, d.Error, reason)
	}
	return d
}

// failedFor is failed, and also checks the typed reason.
func (r *rig) failedFor(id string, reason agora.FailureReason, text string) agora.Dispatch {
	r.Helper()
	d := r.failed(id, text)
	if d.Failure == nil || d.Failure.Reason != reason || d.Failure.Remedy == "" {
		r.Fatalf("failure = %+v, want %s with a remedy", d.Failure, reason)
	}
	return d
}

// puppet is a runtime whose jobs the test drives.
type puppet chan *act

// act is one job of a puppet.
type act struct {
	runtime.Job
	runtime.Sink
	stopped <-chan struct{}
	end     chan error
}

func newPuppet() puppet { return make(puppet, 100) }

// Run ignores a cancel if the prompt is "stubborn".
func (p puppet) Run(ctx context.Context, job runtime.Job, sink runtime.Sink) (runtime.Result, error) {
	a := &act{Job: job, Sink: sink, stopped: ctx.Done(), end: make(chan error, 1)}
	p <- a
	stop := ctx.Done()
	if job.Prompt == "stubborn" {
		stop = nil
	}
	select {
	case err := <-a.end:
		return runtime.Result{}, err
	case <-stop:
		return runtime.Result{}, ctx.Err()
	}
}

func (a *act) say(text string) { a.Emit(runtime.Text(text)) }

func (a *act) finish(text string) {
	a.say(text)
	a.end <- nil
}

// tap stands between the node and the real store. Its hooks, which are set
// before the node starts, take the place of the store's methods.
type tap struct {
	node.Store
	claim    func(context.Context, agora.DispatchClaimParams) (agora.Claims, error)
	renew    func(context.Context, agora.DispatchRenewParams) (agora.Dispatch, error)
	report   func(context.Context, agora.DispatchReportParams) (agora.Reported, error)
	complete func(context.Context, agora.DispatchCompleteParams) (agora.Dispatch, error)
}

func either[P, R any](hook, method func(context.Context, P) (R, error)) func(context.Context, P) (R, error) {
	if hook != nil {
		return hook
	}
	return method
}

func (t *tap) DispatchClaim(ctx context.Context, p agora.DispatchClaimParams) (agora.Claims, error) {
	return either(t.claim, t.Store.DispatchClaim)(ctx, p)
}

func (t *tap) DispatchRenew(ctx context.Context, p agora.DispatchRenewParams) (agora.Dispatch, error) {
	return either(t.renew, t.Store.DispatchRenew)(ctx, p)
}

func (t *tap) DispatchReport(ctx context.Context, p agora.DispatchReportParams) (agora.Reported, error) {
	return either(t.report, t.Store.DispatchReport)(ctx, p)
}

func (t *tap) DispatchComplete(ctx context.Context, p agora.DispatchCompleteParams) (agora.Dispatch, error) {
	return either(t.complete, t.Store.DispatchComplete)(ctx, p)
}

var errConnectionLost = agora.Errorf(agora.ErrUnavailable, "the connection was lost")

type logBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
