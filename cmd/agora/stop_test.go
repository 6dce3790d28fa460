//go:build unix

package main

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/proc"
)

// startFamily has testdata/family.sh run in dir. It returns the dispatch, and a
// function that waits until the agent and all that it started are gone.
func startFamily(t *testing.T, caller proc.Machine, dir string, runFlags ...string) (id string, awaitGone func()) {
	t.Helper()
	path := filepath.Join(dir, "family")
	check.OK(t, syscall.Mkfifo(path, 0o600))
	id = detach(caller, append(runFlags, "--to", "family", "grow")...)
	pipe, err := os.Open(path)
	check.OK(t, err)
	t.Cleanup(func() { pipe.Close() })
	born, err := bufio.NewReader(pipe).ReadString('\n')
	check.OK(t, err)
	check.Equal(t, "the grandchild's word", born, "born\n")
	return id, func() {
		_ = pipe.SetReadDeadline(time.Now().Add(proc.Patience)) // macOS has none for a named pipe
		_, err := io.Copy(io.Discard, pipe)
		check.OK(t, err)
	}
}

// timed logs how long a step took. How soon it ends depends on the machine's load, so only its end is checked.
func timed(t *testing.T, what string, do func()) {
	t.Helper()
	began := time.Now()
	do()
	t.Logf("%s took %s", what, time.Since(began))
}

func TestCancelEndsTheAgentAndItsGrandchildren(t *testing.T) {
	t.Parallel()
	cancel := func(t *testing.T, caller proc.Machine, dir string) {
		id, awaitGone := startFamily(t, caller, dir)
		timed(t, "ending the processes", func() {
			check.Contains(t, caller.Run("agora", "cancel", id[len(agora.DispatchIDPrefix):][:6], "--reason", "not needed"), "cancelled")
			awaitGone()
		})
		check.Contains(t, caller.Start("agora", "follow", id).Exits(1).Stderr.String(), "was cancelled: not needed")
	}
	t.Run("LocalNode", func(t *testing.T) {
		m := proc.NewMachine(t)
		m.Serve("agora", "start", scriptAgent(t, "family"))
		cancel(t, m, m.Dir)
	})
	t.Run("RemoteNode", func(t *testing.T) {
		c := startCluster(t, scriptAgent(t, "family"))
		cancel(t, c.central, c.far.Dir)
	})
}

func TestNodeWorksAgainSoonAfterACrash(t *testing.T) {
	t.Parallel()
	// The lease is longer than the test's patience, so a node that waited it out would fail.
	c := startCluster(t, scriptAgent(t, "family"), scriptAgent(t, "agent"), "--agent=cat=exec:cat", "--lease-seconds=600")
	_, awaitGone := startFamily(t, c.central, c.far.Dir, "--max-attempts=1")
	j, id := jobOn(t, c.far, "long"), detach(c.central, "--to", "agent", "long")
	j.awaitMore()

	c.node.Kill()
	timed(t, "clearing up, retrying and doing new work", func() {
		c.startNode()
		awaitGone()
		check.Eventually(t, "the lost attempt is run again", func() bool { return len(j.attempts()) == 2 })
		check.Equal(t, "new work", c.central.Run("agora", "run", "--to", "cat", "back"), "back\n")
	})
	j.finish()
	check.Contains(t, c.central.Run("agora", "follow", id), "done")
}

func TestStartDrainsBeforeItStops(t *testing.T) {
	t.Parallel()
	m := proc.NewMachine(t)
	server := m.Serve("agora", "start", scriptAgent(t, "agent"))
	j, id := jobOn(t, m, "long"), detach(m, "long")
	j.awaitMore()

	server.Signal(syscall.SIGTERM)
	server.Stderr.Await("draining")
	queued, queuedID := jobOn(t, m, "queued"), detach(m, "queued")
	answer := j.finish()
	server.Exits(0)
	check.Equal(t, "work taken during the drain", len(queued.attempts()), 0)

	m.Serve("agora", "start", scriptAgent(t, "agent"))
	ranOnce(t, events(t, m.Run("agora", "follow", "--json", id)), j, answer)
	answer = queued.finish()
	check.Equal(t, "the queued work", m.Run("agora", "follow", queuedID), answer+"\n")
}

func TestNodeDrainsBeforeItStops(t *testing.T) {
	t.Parallel()
	c := startCluster(t, scriptAgent(t, "agent"))
	j, id := jobOn(t, c.far, "long"), detach(c.central, "long")
	j.awaitMore()

	c.node.Signal(syscall.SIGTERM)
	c.node.Stderr.Await("draining")
	answer := j.finish()
	c.node.Exits(0)
	ranOnce(t, events(t, c.central.Run("agora", "follow", "--json", id)), j, answer)
	c.central.Start("agora", "run", "next").Stderr.Await("node far is offline")
}

func TestDrainIsCutShort(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		timeout      string
		secondSignal bool
	}{"BySecondSignal": {"1h", true}, "ByZeroTimeout": {"0", false}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := proc.NewMachine(t)
			server := m.Serve("agora", "start", scriptAgent(t, "family"), "--drain-timeout", tc.timeout)
			id, awaitGone := startFamily(t, m, m.Dir)
			server.Signal(syscall.SIGINT)
			if tc.secondSignal {
				server.Stderr.Await("draining")
				server.Signal(syscall.SIGINT)
			}
			server.Exits(0)
			awaitGone()

			m.Serve("agora", "start", "--agent=family=exec:cat")
			check.Equal(t, "the retried work", m.Run("agora", "follow", id), "grow\n")
		})
	}
}

func TestRunTimeoutFailsTheWork(t *testing.T) {
	t.Parallel()
	m := proc.NewMachine(t)
	m.Serve("agora", "start", scriptAgent(t, "agent"), "--run-timeout=200ms")
	check.Contains(t, m.Start("agora", "run", "long").Exits(1).Stderr.String(), "failed", "200ms")
}
