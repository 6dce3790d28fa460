// Package dshruntime runs dispatches in sessions of the DSH that hosts the plugin.
package dshruntime

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/agora/agora/bridge"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/runtime"
	"github.com/agora/agora/pkg/textfile"
)

// Past these bounds DSH goes on by itself, and the session's next dispatch waits for it.
const (
	cancelWait  = bridge.StopTimeout / 2
	releaseWait = 10 * time.Second
)

// Settings say how an agent's sessions run.
type Settings struct {
	// Provider, Model and Preset each follow DSH's default when empty.
	Provider, Model, Preset string
	// AllowedPresets are the others that a dispatch's agent_preset may name.
	AllowedPresets []string
	// Cwd is the folder to work in. The default is the job's workspace.
	Cwd string
}

// Options configure the runtime of one agent.
type Options struct {
	// Settings is called for each dispatch, concurrently. Nil means none are set.
	Settings func() Settings
	// BarePrompt sends the caller's words alone. Otherwise they are wrapped in the
	// dispatch's ids and the instructions for an evidence block.
	BarePrompt bool
	// Running, if set, is kept up to date. Several runtimes may share one.
	Running *Running
	// Guard, if set, holds the session of a governed step to its limits.
	Guard StepGuard
}

// Features returns what an agent with these options can do.
func (o Options) Features() []agora.Feature {
	features := []agora.Feature{agora.FeatureTokenLimit, agora.FeatureToolCallLimit, agora.FeatureSteer}
	if o.Guard != nil {
		features = append(features, agora.FeatureToolLimits)
	}
	return features
}

// New returns a runtime that gives each dispatch a new or resumed session of
// host. The approvals and questions of its turns go to [runtime.Sink.Ask].
// It is a [runtime.Sandbox].
func New(host *bridge.Host, opts Options) runtime.Runtime {
	if opts.Settings == nil {
		opts.Settings = func() Settings { return Settings{} }
	}
	opts.Running = cmp.Or(opts.Running, new(Running))
	return &agent{host, opts}
}

type agent struct {
	host *bridge.Host
	opts Options
}

func (a *agent) Run(ctx context.Context, job runtime.Job, sink runtime.Sink) (runtime.Result, error) {
	sink.Emit(runtime.Progress("claimed", 0))
	if job.Step != nil {
		return a.runStep(ctx, job, sink)
	}
	session, err := a.open(ctx, job, sink)
	if errors.Is(err, bridge.ErrNotResumable) || errors.Is(err, errOtherFolder) {
		return runtime.Result{}, err // naming no session makes the store start the context afresh
	}
	if err != nil {
		return runtime.Result{SessionID: job.SessionID}, runtime.Fail(agora.FailAgentStart, err) // a mistyped preset must not end a conversation
	}
	defer release(ctx, session)
	if !a.opts.BarePrompt {
		job.Prompt = wrap(job)
	}
	return a.work(ctx, session, job, sink)
}

// work gives a session the job's prompt, and follows it to the end.
func (a *agent) work(ctx context.Context, session *bridge.Session, job runtime.Job, sink runtime.Sink) (_ runtime.Result, err error) {
	a.opts.Running.dispatches.Store(session, job.DispatchID)
	defer a.opts.Running.dispatches.Delete(session)
	ready := runtime.Progress("session_ready", 10)
	ready.Progress.Details = agora.ObjectOf(map[string]string{"session_id": session.ID})
	sink.Emit(ready)

	if err := session.Prompt(ctx, job.Prompt); err != nil {
		return runtime.Result{SessionID: session.ID}, typed(fmt.Errorf("give DSH the prompt: %w", err))
	}
	sink.Emit(runtime.Progress("prompt_accepted", 25))
	report := &report{sink: sink, model: session.Model}
	switch err = report.follow(ctx, session); {
	case err == nil:
		sink.Emit(runtime.Progress("response_completed", 90))
		sink.Emit(runtime.Progress("finalizing", 95))
	case errors.Is(err, ctx.Err()):
		cancel(ctx, session, report)
	}
	return report.result(session.ID), typed(err)
}

func (a *agent) open(ctx context.Context, job runtime.Job, sink runtime.Sink) (*bridge.Session, error) {
	settings := a.opts.Settings()
	if err := a.checkPreset(ctx, string(job.AgentPreset), settings); err != nil {
		return nil, err
	}
	opts := bridge.SessionOptions{
		Resume: job.SessionID, Provider: settings.Provider, Model: settings.Model,
		Preset: cmp.Or(string(job.AgentPreset), settings.Preset),
		Cwd:    a.host.Abs(cmp.Or(settings.Cwd, job.Dir)),
		Title:  title(job),

		Approve: asker{sink}.approve, Ask: asker{sink}.ask, Steers: sink.Steers(),
	}
	session, err := a.host.OpenSession(ctx, opts)
	if err != nil || opts.Resume == "" || textfile.Same(session.Cwd, opts.Cwd) {
		return session, err
	}
	release(ctx, session)
	if _, err := os.Stat(opts.Cwd); err != nil {
		return nil, err // the folder may come back, and the conversation with it
	}
	if job.ContextID == "" || job.WorkspaceAlias != "" {
		return nil, fmt.Errorf("%w: session %s works in %s, but workspace %q is %s; name the session's workspace, or start a new session",
			errOtherFolder, session.ID, session.Cwd, job.Workspace, opts.Cwd)
	}
	opts.Resume = "" // a context follows its agent to another folder
	return a.host.OpenSession(ctx, opts)
}

var errOtherFolder = errors.New("a session cannot move to another folder")

func title(job runtime.Job) string {
	return "Agora: " + strings.Join(strings.Fields(agora.Clip(job.Prompt, 72)), " ")
}

// cancel stops the work, and reads its last events for what they cost.
func cancel(ctx context.Context, session *bridge.Session, report *report) {
	ctx, done := context.WithTimeout(context.WithoutCancel(ctx), cancelWait)
	defer done()
	if session.Cancel(ctx) == nil {
		_ = report.follow(ctx, session) // it says that the turn was aborted
	}
}

// release waits for the session to be saved, unless the job was cancelled.
func release(ctx context.Context, session *bridge.Session) {
	ctx, done := context.WithTimeout(ctx, releaseWait)
	defer done()
	_ = session.Release(ctx) // DSH is still at it, or has gone
}
