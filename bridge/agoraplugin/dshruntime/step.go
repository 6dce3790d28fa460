package dshruntime

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/agora/agora/bridge"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/runtime"
	"github.com/agora/agora/pkg/runtime/governed/cases"
	"github.com/agora/agora/pkg/runtime/proctree"
)

// stepPreset is the one whose tools can all be removed: run_code cannot be.
const stepPreset = "standard"

// aboutCache is told to the agent, since DSH lets a plugin give a shell no variable but DSH_*.
const aboutCache = "\n\n[Sandbox]\nYour shell cannot write the caches in the home folder. Point a tool that needs one at this folder, which counts as no change. " +
	"For Go, set it in every command, as in: GOCACHE=%q go test ./..."

// StepGuard judges each tool call of a governed step.
type StepGuard interface {
	// Tools names all that the job's step may call.
	Tools(job runtime.Job) ([]string, error)
	// Bind holds a new session to its job's step until release is called.
	Bind(sessionID string, job runtime.Job) (release func(), err error)
}

// runStep returns once nothing that the step's agent started can write any more.
func (a *agent) runStep(ctx context.Context, job runtime.Job, sink runtime.Sink) (_ runtime.Result, err error) {
	session, err := a.openStep(ctx, &job, sink)
	if err != nil {
		return runtime.Result{}, runtime.Fail(agora.FailAgentStart, err)
	}
	defer func() {
		release(ctx, session)
		// DSH knows only of the jobs that were started as such, and not of `command &`.
		err = cmp.Or(err, proctree.KillStrays("DSH_SESSION_ID", session.ID))
	}()
	if a.opts.Guard != nil { // the session has had no prompt, so this precedes its first call
		unbind, err := a.opts.Guard.Bind(session.ID, job)
		if err != nil {
			return runtime.Result{}, runtime.Fail(agora.FailAgentStart, err)
		}
		defer unbind()
	}
	return a.work(ctx, session, job, sink)
}

// openStep gives a step a fresh session in its own checkout, whatever folder the
// agent usually works in. It adds to the job's prompt what a sandboxed shell must know.
func (a *agent) openStep(ctx context.Context, job *runtime.Job, sink runtime.Sink) (*bridge.Session, error) {
	settings, route := a.opts.Settings(), job.Step.Route
	opts := bridge.SessionOptions{
		Provider: cmp.Or(route.Provider, settings.Provider), Model: cmp.Or(route.Model, settings.Model),
		ReasoningEffort: route.ReasoningEffort, MaxTokens: route.MaxTokens,
		Preset: stepPreset, Cwd: job.Dir, Title: fmt.Sprintf("Agora: %s of %s", job.Step.ID, job.Step.TaskID),
		Approve: asker{sink}.approveInSandbox, Steers: sink.Steers(),
	}
	confined, err := a.Confine(ctx, *job, []string{"true"})
	if err != nil {
		return nil, err
	}
	if confined != nil { // else the preset would make every shell command fail
		opts.Permissions = sandboxMode
	}
	if confined != nil && job.Step.Tools.Shell {
		cache, err := cases.MakeCache(job.Dir)
		if err != nil {
			return nil, fmt.Errorf("make a build cache: %w", err)
		}
		job.Prompt += fmt.Sprintf(aboutCache, cache)
	}
	if a.opts.Guard != nil {
		if opts.Tools, err = a.opts.Guard.Tools(*job); err != nil {
			return nil, err
		}
	}
	return a.host.OpenSession(ctx, opts)
}

// approveInSandbox puts to a person only the calls that stay in the sandbox.
func (a asker) approveInSandbox(ctx context.Context, call bridge.Approval) error {
	if gjson.Get(call.Arguments, "sandbox_permissions").Str != "" {
		return errors.New("a step of a governed task never leaves its sandbox; do without, or report that you are blocked")
	}
	return a.approve(ctx, call)
}
