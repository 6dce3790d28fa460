//go:build unix

package agoraplugin_test

import (
	"regexp"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/dsh"
)

var runID = regexp.MustCompile(`run-[0-9a-f-]{36}`)

// runIn returns the run that text names, once it has ended.
func (n *network) runIn(t *testing.T, text string) gjson.Result {
	t.Helper()
	return n.a.post(t, "coordination-run", object{"runId": runID.FindString(text), "waitTimeoutMs": 120000})
}

// Neither member crosses the budget alone, and nothing else would end either.
func (n *network) testTokenBudgetStopsARun(t *testing.T) {
	working, late := n.b.Model.NewGate(), n.b.Model.NewGate()
	n.b.Model.Answer(func(r dsh.Request) dsh.Reply {
		if len(r.Texts("tool")) > 0 {
			return dsh.Reply{Hold: working.Name}
		}
		costly := dsh.Bash("true")
		costly.Usage = &dsh.Usage{Input: 90, Output: 10}
		if r.Model == "other-model" {
			costly.Hold = late.Name
		}
		return costly
	})
	defer n.b.Model.Answer(func(dsh.Request) dsh.Reply { return dsh.Say("ok") })

	started := useTool(t, n.a.web.NewSession(t), object{
		"action": "coordinate", "mode": "fanout", "agents": remote + ", dsh:node-b:other", "prompt": "Look around.", "max_tokens": 150,
	})
	check.Contains(t, started.Text, "Status:     running")
	working.AwaitReached(t)
	late.Release()
	ended := useTool(t, n.a.web.NewSession(t), object{"action": "run_status", "run_id": runID.FindString(started.Text), "wait_seconds": 120})
	check.Contains(t, ended.Text, "Status:     budget_exhausted", "max_tokens reached", "Usage:      tokens 200")
	picks(t, n.runIn(t, ended.Text), "[stop_code,known_usage.total_tokens,members.#.status]", `["max_tokens",200,["cancelled","cancelled"]]`)
	working.AwaitDropped(t)
}

func (n *network) testUnreportedUsageStaysNull(t *testing.T) {
	started := n.a.typed(t, "success", "/agora run --mode review --agents "+remote+",dsh:node-b:other --task-type audit --max-tokens 1 Look around.")
	run := n.runIn(t, started)
	picks(t, run, "[status,members.#.role,usage.total_tokens,usage.cost_usd,known_usage.total_tokens,members.#.usage.total_tokens]",
		`["completed",["primary","reviewer"],null,null,null,[null,null]]`)
	check.Contains(t, n.a.typed(t, "success", "/agora run-status "+run.Get("id").Str), "tokens unknown", "cost unknown", "Verified:   no")
	check.Contains(t, n.a.typed(t, "success", "/agora runs"), "review  completed")
	check.Contains(t, n.a.typed(t, "success", "/agora scorecards audit"), remote)
	picks(t, n.a.post(t, "scorecards", object{"taskType": "audit"}), "#.total_tokens", "[null,null]")
}
