// Package cases runs one named test with a project's own test command, and says
// what the command's report makes of it.
package cases

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/project"
	"github.com/agora/agora/pkg/runtime"
	"github.com/agora/agora/pkg/runtime/command"
)

// Exec says how commands are started. The zero value starts them unconfined.
type Exec struct {
	// Job gives their environment, and the folder that records their processes.
	Job runtime.Job
	// Sandbox may be nil. If it fails, nothing is run.
	Sandbox runtime.Sandbox
}

var errTimeout = errors.New("it ran longer than tests.timeout_seconds")

// Run runs one test in dir, with no shell. The outcome is a pass only if the report
// says that the test passed and the command exited 0. What keeps the command from
// running at all makes it absent, with no exit code. The end of the output says why
// it is no pass. The caller sets Tree, and runs one test at a time in a folder.
func Run(ctx context.Context, p *project.Project, dir, test string, how Exec) agora.TestRun {
	run, started := agora.TestRun{Outcome: agora.TestAbsent}, time.Now()
	var output excerpt
	if err := how.runTest(ctx, p, dir, test, &run, &output); err != nil {
		fmt.Fprintf(&output, "\nagora: %v\n", err)
	}
	run.Output, run.DurationMS = output.String(), time.Since(started).Milliseconds()
	return run
}

// runTest fills in run, and returns why it is no pass.
func (how Exec) runTest(ctx context.Context, p *project.Project, dir, test string, run *agora.TestRun, output io.Writer) error {
	if err := p.CheckReady(); err != nil {
		return err
	}
	report, err := openReport(p.Tests, dir, test, output)
	if err != nil {
		return err
	}
	defer report.close()
	if run.Command, err = p.Tests.Args(test, report.freshPath()); err != nil {
		return err
	}

	ctx, cancel := context.WithTimeoutCause(ctx, p.Tests.Timeout, errTimeout)
	defer cancel()
	run.Sandboxed, err = how.run(ctx, dir, run.Command, report.stdout, output)
	found := report.read()
	code := 0
	switch exit, exited := errors.AsType[*exec.ExitError](err); {
	case err == nil:
	case exited && exit.Exited():
		code = exit.ExitCode()
	case exited || ctx.Err() != nil:
		run.Outcome = agora.TestKilled
		return fmt.Errorf("the command was killed: %w", err)
	default:
		return err
	}
	run.ExitCode = &code
	run.Outcome, err = found.verdict(code)
	return err
}

// Setup runs the project's set-up command in dir, if it has one. The error ends
// with the command's output.
func Setup(ctx context.Context, p *project.Project, dir string, how Exec) error {
	if p.Tests == nil || len(p.Tests.Setup) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, p.Tests.Timeout, errTimeout)
	defer cancel()
	var output excerpt
	if _, err := how.run(ctx, dir, p.Tests.Setup, &output, &output); err != nil {
		return fmt.Errorf("the set-up command %s failed: %w\n%s", project.CommandLine(p.Tests.Setup), err, &output)
	}
	return nil
}

func (how Exec) run(ctx context.Context, dir string, args []string, stdout, stderr io.Writer) (sandboxed bool, err error) {
	job := how.Job
	job.Dir = dir
	if how.Sandbox != nil {
		confined, err := how.Sandbox.Confine(ctx, job, args)
		if err != nil {
			return false, fmt.Errorf("enter the agent's sandbox: %w", err)
		}
		if sandboxed = len(confined) > 0; sandboxed {
			args = confined
		}
	}
	cmd := exec.Command(args[0], args[1:]...)
	if err := checkBatch(cmd); err != nil {
		return false, err
	}
	if sandboxed {
		if err := moveGoCache(cmd, dir); err != nil {
			return false, fmt.Errorf("make a build cache: %w", err)
		}
	}
	return sandboxed, command.Capture(ctx, cmd, job, stdout, stderr)
}

// checkBatch refuses what Windows would hand to its shell, since no quoting is safe there.
func checkBatch(cmd *exec.Cmd) error {
	batch := slices.Contains([]string{".bat", ".cmd"}, strings.ToLower(filepath.Ext(cmd.Path)))
	if batch && strings.ContainsAny(strings.Join(cmd.Args[1:], ""), `"%!^&|<>()`) {
		return fmt.Errorf("%s is a batch file, whose shell would interpret the arguments; name the program that it starts", cmd.Path)
	}
	return nil
}
