//go:build unix

package main

import (
	"strings"
	"syscall"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/proc"
)

const ctrlC = "\x03"

// onScreen returns what a terminal shows after output that moves its cursor
// only by carriage returns and newlines.
func onScreen(output string) string {
	var rows []string
	for line := range strings.SplitSeq(output, "\n") {
		var row []rune
		for pass := range strings.SplitSeq(line, "\r") {
			over := []rune(pass)
			row = append(over, row[min(len(over), len(row)):]...)
		}
		rows = append(rows, strings.TrimRight(string(row), " "))
	}
	return strings.Join(rows, "\n")
}

func TestTerminalShowsLiveTextAndWhyItWaits(t *testing.T) {
	t.Parallel()
	c := startCluster(t, scriptAgent(t, "agent"))
	c.node.Signal(syscall.SIGTERM)
	c.node.Exits(0)
	j := jobOn(t, c.far, "long")

	run := proc.StartOnTerminal(t, c.central.Command("agora", "run", "long"))
	run.Stdout.Await("node far is offline")
	c.startNode()
	run.Stdout.Await("\r3\r\n|\n3\r\n")
	c.killServer()
	run.Stdout.Await("the server is unreachable")
	c.restartServer()
	answer := j.finish()

	check.Equal(t, "the screen, with no status line left", onScreen(run.Exits(0).Stdout.String()), answer+"\n")
}

func TestTerminalMarksARetryAndStripsEscapes(t *testing.T) {
	t.Parallel()
	m := proc.NewMachine(t)
	n := registerByHand(t, m, m.Serve("agora-store").URL, "a")
	say := func(fence agora.Fence, text string) {
		report := agora.Report{Events: []agora.Event{{Type: agora.EventText, Text: text}}}
		check.OK(t, check.Err(n.DispatchReport(t.Context(), agora.DispatchReportParams{Fence: fence, Report: report})))
	}

	run := proc.StartOnTerminal(t, m.Command("agora", "run", "work"))
	say(n.claim(), "lost \x1b]0;title\a\x1b[31mwords")
	run.Stdout.Await("words")
	n.restart()
	fence := n.claim()
	const unstreamed = "a whole \x1b[2Janswer"
	check.OK(t, n.complete(fence, unstreamed))

	const want = "lost words\n--- attempt 2: the one above was lost, and the answer starts again ---\na whole answer\n"
	check.Equal(t, "run", onScreen(run.Exits(0).Stdout.String()), want)
	check.Equal(t, "follow", onScreen(proc.StartOnTerminal(t, m.Command("agora", "follow", fence.ID)).Exits(0).Stdout.String()), want)
	check.Equal(t, "follow into a pipe", m.Run("agora", "follow", fence.ID), unstreamed+"\n")
}

func TestCtrlC(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		keys string
		want agora.Status
	}{
		"ThenYes":   {"y\n", agora.Cancelled},
		"ThenEnter": {"\n", agora.Claimed},
		"Twice":     {ctrlC, agora.Claimed},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := proc.NewMachine(t)
			m.Serve("agora", "start", scriptAgent(t, "agent"))
			m.WriteFile("prompt", "long")
			run := proc.StartOnTerminal(t, m.Command(shell("exec agora run < prompt")...))
			run.Stdout.Await("2\r\n")
			run.Type(ctrlC)
			run.Stdout.Await(`Cancel dispatch \w+\? \[y/N\]`)
			run.Type(tc.keys)
			run.Exits(130)

			check.Equal(t, "status", dispatches(m)[0].Status, tc.want)
			if tc.want == agora.Claimed {
				answer := jobOn(t, m, "long").finish()
				check.Equal(t, "the suggested command", m.Run(shell(run.Stdout.Await(`Follow it with: (.*)\r`)[1])...), answer+"\n")
			}
		})
	}
}

func TestInterruptWithoutATerminalLeavesTheWork(t *testing.T) {
	t.Parallel()
	m := proc.NewMachine(t)
	m.Serve("agora", "start", scriptAgent(t, "agent"), "--max-concurrent=1")
	detach(m, "first")
	jobOn(t, m, "first").awaitMore()
	run := m.Start("agora", "run", "second")
	run.Stderr.Await("node local is full")
	run.Signal(syscall.SIGINT)

	check.Equal(t, "stdout", run.Exits(130).Stdout.String(), "")
	jobOn(t, m, "first").finish()
	answer := jobOn(t, m, "second").finish()
	check.Equal(t, "the suggested command", m.Run(shell(run.Stderr.Await(`Follow it with: (.*)`)[1])...), answer+"\n")
}

func TestRunOnATerminalNeedsAPrompt(t *testing.T) {
	t.Parallel()
	run := proc.StartOnTerminal(t, proc.NewMachine(t).Command("agora", "run"))
	check.Contains(t, run.Exits(2).Stdout.String(), "give a prompt")
}
