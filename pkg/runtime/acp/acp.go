// Package acp is the runtime of agents that speak the Agent Client Protocol on
// their standard streams. Each job starts the agent, opens or resumes a session,
// runs one turn and ends the process.
package acp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/runtime"
	"github.com/agora/agora/pkg/runtime/command"
)

const (
	defaultStartTimeout = 2 * time.Minute // room for npx to fetch the agent
	defaultIdleTimeout  = 10 * time.Minute
)

// Options adjust an agent.
type Options struct {
	// Model is the id or name of a model that the agent offers. By default it picks.
	Model string
	// Mode is one of the agent's session modes. The default is the one that asks.
	Mode string
	// StartTimeout is how long the agent may be silent before it has its prompt. The default is 2 minutes.
	StartTimeout time.Duration
	// IdleTimeout is how long it may be silent after that, with no tool running
	// and no permission pending. The default is 10 minutes.
	IdleTimeout time.Duration
}

// Runtime runs one ACP agent process for each job.
type Runtime struct {
	command func() *exec.Cmd
	opts    Options
}

// Of returns the runtime of the agent that a command from newCommand starts.
func Of(newCommand func() *exec.Cmd, opts Options) *Runtime {
	opts.StartTimeout = cmp.Or(opts.StartTimeout, defaultStartTimeout)
	opts.IdleTimeout = cmp.Or(opts.IdleTimeout, defaultIdleTimeout)
	return &Runtime{newCommand, opts}
}

// Run implements [runtime.Runtime]. If a cancelled agent had to be killed in
// mid-turn, the error holds [command.ErrKilled].
func (r *Runtime) Run(ctx context.Context, job runtime.Job, sink runtime.Sink) (runtime.Result, error) {
	// A missing login or a mistyped model must not end a conversation.
	result := runtime.Result{Provider: "acp", SessionID: job.SessionID}
	route := job.Route()
	if route.MaxTokens != 0 || route.Provider != "" && route.Model == "" {
		return result, runtime.RefuseRoute("ACP cannot set max_tokens, or a provider without a model")
	}
	sink.Emit(runtime.Progress("claimed", 0))
	turn := newTurn(ctx, sink)
	defer turn.stopAsking()
	agent, err := start(r.command(), job, turn)
	if err != nil {
		return result, err
	}
	session := &session{link: agent, patience: r.opts.StartTimeout}
	if err = session.open(ctx, job); err == nil {
		result.SessionID = session.resumableID()
		result.Model, err = session.configure(ctx, r.opts, route)
	} else if errors.Is(err, errNotResumable) {
		result.SessionID = "" // which makes the store start the context afresh
	}
	if err == nil {
		ready := runtime.Progress("session_ready", 10)
		ready.Progress.Details = agora.ObjectOf(map[string]sdk.SessionId{"session_id": session.id})
		sink.Emit(ready)
		turn.begin(job.SessionID != "")
		var response sdk.PromptResponse
		response, err = session.prompt(ctx, promptOf(job), r.opts.IdleTimeout)
		result.Reason, result.Usage, err = turn.end(response, err)
	}
	agent.stop(ctx.Err() == nil && !isStuck(err))
	if err != nil && ctx.Err() == nil {
		return result, agent.explain(err)
	}
	if errors.Is(err, errIgnoredCancel) {
		return result, fmt.Errorf("%w; %w", context.Cause(ctx), command.ErrKilled)
	}
	return result, context.Cause(ctx)
}

func promptOf(job runtime.Job) string {
	switch {
	case job.RetryNotice() != "":
		return job.RetryNotice() + "\n" + job.Prompt
	case strings.HasPrefix(strings.TrimSpace(job.Prompt), "/"):
		// The agent would run it as a command, such as one that stops it from asking.
		return "Request:\n" + job.Prompt
	}
	return job.Prompt
}
