//go:build unix

package proc

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/agora/agora/pkg/testkit/check"
)

// Patience is [check.Patience].
const Patience = check.Patience

// Process is a command that was started, in a process group of its own. The
// group is killed when the test ends. Its methods fail the test, so they are for
// the test's goroutine.
type Process struct {
	Stdout, Stderr *Output

	t        testing.TB
	cmd      *exec.Cmd
	terminal *os.File
	done     chan struct{} // closed once it has exited and its output is complete
}

// Start starts cmd, and records what it writes.
func Start(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := newProcess(t, cmd)
	cmd.Stdout, cmd.Stderr = p.Stdout, p.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	check.OK(t, cmd.Start())
	p.supervise(func() {})
	return p
}

// StartOnTerminal starts cmd on a new terminal, 100 columns wide. All that the
// terminal is sent is in Stdout.
func StartOnTerminal(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := newProcess(t, cmd)
	var err error
	if p.terminal, err = pty.StartWithSize(cmd, &pty.Winsize{Rows: 40, Cols: 100}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { p.terminal.Close() })
	p.supervise(func() { _, _ = io.Copy(p.Stdout, p.terminal) }) // a hang-up reads as an error
	return p
}

func newProcess(t testing.TB, cmd *exec.Cmd) *Process {
	p := &Process{t: t, cmd: cmd, done: make(chan struct{})}
	p.Stdout, p.Stderr = newOutput(p), newOutput(p)
	return p
}

func (p *Process) supervise(readOutput func()) {
	go func() {
		defer close(p.done)
		readOutput()
		_ = p.cmd.Wait() // the exit status is in ProcessState
	}()
	p.t.Cleanup(func() {
		p.Kill()
		if p.t.Failed() || strings.Contains(p.Stderr.String(), "WARNING: DATA RACE") {
			p.t.Errorf("%s\nstdout: %.3000s\nstderr: %.6000s", p, p.Stdout, p.Stderr)
		}
	})
}

func (p *Process) String() string { return strings.Join(p.cmd.Args[1:], " ") }

// Pid returns the process's id.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// Running reports whether the process has not ended yet.
func (p *Process) Running() bool {
	select {
	case <-p.done:
		return false
	default:
		return true
	}
}

// Signal sends a signal to the process's group, as a terminal does.
func (p *Process) Signal(sig syscall.Signal) {
	if p.Running() {
		_ = syscall.Kill(-p.cmd.Process.Pid, sig) // it may have ended just now
	}
}

// Pause stops the process until wake is called. Its children run on: one that
// was stopped on its way out of the group could not be woken.
func (p *Process) Pause() (wake func()) {
	p.t.Helper()
	signal := func(sig syscall.Signal) {
		if err := p.cmd.Process.Signal(sig); err != nil {
			p.t.Fatalf("%s: %v", p, err)
		}
	}
	signal(syscall.SIGSTOP)
	return func() { signal(syscall.SIGCONT) }
}

// Kill is kill -9. It returns when the process is gone.
func (p *Process) Kill() {
	p.t.Helper()
	p.Signal(syscall.SIGKILL)
	p.Wait()
}

// Wait returns the exit code, which is -1 after a fatal signal.
func (p *Process) Wait() int {
	p.t.Helper()
	select {
	case <-p.done:
	case <-time.After(Patience):
		p.t.Fatalf("%s did not end", p)
	}
	return p.cmd.ProcessState.ExitCode()
}

// Exits waits for the process to end with this code.
func (p *Process) Exits(code int) *Process {
	p.t.Helper()
	if got := p.Wait(); got != code {
		p.t.Fatalf("%s exited with %d, want %d", p, got, code)
	}
	return p
}

// Type presses keys on the process's terminal.
func (p *Process) Type(keys string) {
	p.t.Helper()
	if _, err := p.terminal.WriteString(keys); err != nil {
		p.t.Fatal(err)
	}
}
