//go:build unix

package main

import (
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/proc"
)

func claiming(statement string) agora.Outcome {
	outcome := testkit.Answer("I found that \x1b[31m" + statement)
	outcome.ResultEnvelope.Claims = []agora.Claim{{ID: "c1", Statement: statement, EvidenceIDs: []string{"e1"}}}
	outcome.ResultEnvelope.Evidence = []agora.Evidence{{ID: "e1", Kind: "measurement", Label: "bench", URI: "file:///bench.txt"}}
	return outcome
}

func TestCoordination(t *testing.T) {
	t.Parallel()
	s := testkit.StartStore(t)
	a, b, judge := s.Worker("a"), s.Worker("b"), s.Worker("c")
	m := proc.NewMachine(t).With("AGORA_SERVER_URL="+s.URL, "AGORA_API_TOKEN="+s.ClientToken("me"))
	words := func(line string) []string { return strings.Fields("agora coordination " + line) }
	const single = "create --mode single --agent dsh:a:default "

	t.Run("CouncilOnATerminalOutlastsARestart", func(t *testing.T) {
		run := proc.StartOnTerminal(t, m.Command(words("create --mode council --agent dsh:a:default --agent dsh:b:default --agent dsh:c:default --verifier dsh:c:default How slow?")...))
		first, second := a.Claim(), b.Claim()
		run.Stdout.Await("a:default running")
		a.Report(first, agora.Event{Type: agora.EventToolCall, Tool: "grep"})
		run.Stdout.Await("a:default using grep")
		b.Ask(second, testkit.Question("Which branch?"), "")
		run.Stdout.Await(`(?s)dsh:b:default \(investigator\) asks:.*Which branch\?.*Your answer: `)
		run.Type("main\n")
		run.Stdout.Await(`(?s)Your answer: .*b:default running`)
		s.Stop()
		run.Stdout.Await("the server is unreachable")
		s.Start()
		a.Finish(first, claiming("the latency is 12ms"))
		b.Finish(second, claiming("the latency is 15 ms"))
		judge.Finish(judge.Claim(), claiming("the latency is 12ms"))

		shown := onScreen(run.Exits(0).Stdout.String())
		check.Contains(t, shown, "dsh:c:default (arbitrator): completed\n", "Answer:\n  I found that the latency is 12ms\n", "(settled)", "| the latency is 15 ms\n",
			"tokens unknown", "Verified:   yes: dsh:c:default (arbitrator)")
		if strings.Contains(shown, " ended") || strings.Contains(shown, "\x1b") {
			t.Errorf("a status line or an escape is left on the screen:\n%s", shown)
		}
	})

	t.Run("FailureIntoAPipe", func(t *testing.T) {
		run := m.Start(words(single + "work")...)
		d := a.Claim()
		run.Stderr.Await(`dsh:a:default \(primary\): running\n`)
		a.Fail(d, "out of credit")
		check.Contains(t, run.Exits(1).Stdout.String(), "out of credit", "Status:     failed")
		check.Contains(t, run.Stderr.String(), "(primary): failed: out of credit\n", "ended as failed")
		check.Contains(t, m.Start(words("create --detach --mode single --agent dsh:a:nobody work")...).Exits(1).Stderr.String(), "dsh:a:nobody")
	})

	t.Run("CtrlC", func(t *testing.T) {
		interrupt := func(keys string, command ...string) *proc.Process {
			run := proc.StartOnTerminal(t, m.Command(command...))
			run.Stdout.Await("0 of 1 ended")
			run.Type(ctrlC)
			run.Stdout.Await(`Cancel run \w+\? \[y/N\]`)
			run.Type(keys)
			run.Exits(130)
			return run
		}
		status := func() agora.RunStatus { return proc.RunJSON[[]agora.Run](m, words("list --json")...)[0].Status }
		follow := interrupt("\n", words(single+"work")...).Stdout.Await(`Follow it with: (.*)\r`)[1]
		check.Equal(t, "status after a no", status(), agora.RunRunning)
		interrupt("y\n", shell("exec "+follow)...)
		check.Equal(t, "status after a yes", status(), agora.RunCancelled)
	})

	t.Run("JSON", func(t *testing.T) {
		run := proc.RunJSON[agora.Run](m, words(single+`--json --detach --max-cost-usd 0.5 --metadata-json {"k":1} --memory-scope task work`)...)
		check.Equal(t, "request", []any{*run.Budget.MaxCostUSD, string(run.Metadata), run.MemoryScopes}, []any{0.5, `{"k":1}`, []string{"task"}})
		short := run.ID[len(agora.RunIDPrefix):][:8]
		check.Equal(t, "reconciled", proc.RunJSON[agora.Run](m, words("reconcile --json "+short)...).Status, agora.RunRunning)
		check.Contains(t, m.Run(words("cancel --reason enough "+short)...), "Stopped:    enough")
		check.Equal(t, "shown", proc.RunJSON[agora.Run](m, words("show --json "+short)...).Status, agora.RunCancelled)
		check.Equal(t, "scorecards", len(proc.RunJSON[[]agora.Scorecard](m, words("scorecards --json --target dsh:b:default")...)), 1)
	})

	t.Run("RefusalsNameTheFlag", func(t *testing.T) {
		for line, want := range map[string]string{
			"create --mode single work":         "--agent must list",
			single + "--max-tokens 0 work":      "--max-tokens must be positive",
			single + "--max-agents 0 work":      "--max-agents must be positive",
			single + "--metadata-json [1] work": "must be a JSON object",
		} {
			check.Contains(t, m.Start(words(line)...).Stderr.Await(`agora: .*\n`)[0], want)
		}
	})
}
