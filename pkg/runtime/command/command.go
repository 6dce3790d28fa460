// Package command is the runtime of exec agents: a command line that reads the
// prompt on stdin and writes the answer to stdout.
package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/runtime"
	"github.com/agora/agora/pkg/runtime/proctree"
)

const (
	// outputGrace is how long what the agent started may go on writing after it exits.
	outputGrace = 250 * time.Millisecond
	// pipePatience is how long to wait for a pipe whose writers were all killed.
	// It runs out only if a process escaped the tree.
	pipePatience = 2 * time.Second
)

// Runtime runs one command for each job.
type Runtime struct{ command func() *exec.Cmd }

// Of returns the runtime that runs a command from newCommand for each job, with
// the job's folder and ids and without Agora's tokens.
func Of(newCommand func() *exec.Cmd) *Runtime { return &Runtime{newCommand} }

// ErrKilled is in the error of a cancelled run whose command ignored the request to stop.
var ErrKilled = errors.New("the agent had to be killed")

// New returns the runtime for a [Line].
func New(commandLine string) (*Runtime, error) {
	newCommand, err := Line(commandLine)
	if err != nil {
		return nil, err
	}
	return Of(newCommand), nil
}

// Line returns the maker of commands for commandLine, which is the operator's own
// text and goes to the platform's shell as it is. No part of a job is ever put into it.
func Line(commandLine string) (func() *exec.Cmd, error) {
	if strings.TrimSpace(commandLine) == "" {
		return nil, errors.New("the command is empty")
	}
	if strings.ContainsRune(commandLine, 0) {
		return nil, errors.New("the command has a NUL character")
	}
	return func() *exec.Cmd { return proctree.Shell(commandLine) }, nil
}

// Run implements [runtime.Runtime]. A non-zero exit is an error that ends with
// the last of what the command wrote to stderr, or failing that to stdout.
func (r *Runtime) Run(ctx context.Context, job runtime.Job, sink runtime.Sink) (runtime.Result, error) {
	return runtime.Result{Provider: "exec"}, r.run(ctx, job, sink)
}

func (r *Runtime) run(ctx context.Context, job runtime.Job, sink runtime.Sink) error {
	if job.Route() != (agora.ModelRoute{}) {
		return runtime.RefuseRoute("a command picks its own model")
	}
	cmd := r.command()
	streams, err := attach(cmd, job.Prompt)
	if err != nil {
		return runtime.Fail(agora.FailAgentStart, fmt.Errorf("start the agent: %w", err))
	}
	defer streams.close()
	tree, err := Start(cmd, job)
	if err != nil {
		return err
	}
	defer tree.Close()

	sink.Emit(runtime.Progress("prompt_accepted", 25))
	var stdout, stderr Tail
	streams.pump(io.MultiWriter(&answerWriter{sink: sink}, &stdout), &stderr)
	select {
	case <-ctx.Done():
		if err := tree.Kill(); err != nil || !killed(tree.Wait()) {
			return errors.Join(context.Cause(ctx), err)
		}
		return fmt.Errorf("%w; %w", context.Cause(ctx), ErrKilled)
	case <-tree.Exited():
	}
	if !ClosedWithin(streams.ended, outputGrace) || job.Step != nil { // no daemon outlives a step's checkout
		// Ending the writers, rather than the reading, loses nothing that is
		// still in the pipe. The agent's own result stands either way.
		_ = tree.Kill()
		streams.drain(ctx)
	}
	streams.close()

	switch err = tree.Wait(); {
	case err == nil:
		return nil
	case stderr.String() != "":
		err = fmt.Errorf("the agent ended with %w: %s", err, &stderr)
	case stdout.String() != "": // where some agents report a missing login
		err = fmt.Errorf("the agent ended with %w and wrote nothing to stderr; its output ended with: %s", err, &stdout)
	default:
		err = fmt.Errorf("the agent ended with %w and wrote nothing to stderr", err)
	}
	return runtime.Fail(exitReason(err), err)
}

// exitReason reads an exit status as shells write it.
func exitReason(err error) agora.FailureReason {
	const notExecutable, notFound, signalBase, lastSignal = 126, 127, 128, 31
	exit, ok := errors.AsType[*exec.ExitError](err)
	if !ok {
		return agora.FailAgentDied
	}
	switch code := exit.ExitCode(); {
	case code == notExecutable || code == notFound:
		return agora.FailAgentStart
	case code < 0 || code > signalBase && code <= signalBase+lastSignal:
		return agora.FailAgentDied
	default:
		return agora.FailAgentError
	}
}

// Start starts cmd as the job's agent, in its folder and with its environment.
func Start(cmd *exec.Cmd, job runtime.Job) (*proctree.Tree, error) {
	cmd.Dir = job.Dir
	cmd.Env = job.Environ(cmd.Environ())
	tree, err := proctree.Start(cmd, job.ProcessDir)
	if err == nil {
		return tree, nil
	}
	// With the folder gone, the error would say that the shell is.
	if _, statErr := os.Stat(job.Dir); statErr != nil {
		return nil, runtime.Fail(agora.FailAgentStart, fmt.Errorf("start the agent in workspace %s: %w", job.Workspace, statErr))
	}
	return nil, runtime.Fail(agora.FailAgentStart, fmt.Errorf("start the agent: %w", err))
}

func killed(waitErr error) bool {
	exit, ok := errors.AsType[*exec.ExitError](waitErr)
	return ok && exit.Sys().(syscall.WaitStatus).Signal() == syscall.SIGKILL
}

// ClosedWithin waits for c to be closed, for at most d.
func ClosedWithin(c <-chan struct{}, d time.Duration) bool {
	select {
	case <-c:
		return true
	case <-time.After(d):
		return false
	}
}
