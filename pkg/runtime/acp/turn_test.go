//go:build unix

package acp_test

import (
	"context"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/runtime/acp"
	agents "github.com/agora/agora/pkg/testkit/acp"
	"github.com/agora/agora/pkg/testkit/check"
)

func tool(kind, fields string) string {
	return `update {"sessionUpdate":"` + kind + `","toolCallId":"c1",` + fields + `}`
}

const (
	always  = `{"kind":"allow_always","optionId":"always"},{"kind":"reject_always","optionId":"never"}`
	options = always + `,{"kind":"reject_once","optionId":"no"},{"kind":"allow_once","optionId":"yes"}`
)

func permission(options, fields string) string {
	return `{"sessionId":"s1","options":[` + options + `],"toolCall":{"toolCallId":"c1",` + fields + `}}`
}

var removal = permission(options, `"title":"Remove a","kind":"execute","rawInput":{"command":"rm a"}`)

func TestEventsHaveTheShapesOfDSH(t *testing.T) {
	r := puppet(t).prompt(
		"think one ", "think thought", "say I will ", "print Loaded cached credentials.", "print [1]", "say look.",
		tool("tool_call", `"kind":"read","title":"Read","status":"pending","rawInput":{}`),
		tool("tool_call_update", `"rawInput":{"path":"a"}`),
		tool("tool_call_update", `"status":"completed","content":[{"type":"content","content":{"type":"text","text":"42"}}]`),
		tool("tool_call_update", `"status":"completed"`),
		tool("tool_call", `"name":"bash","title":"ls","status":"failed","rawOutput":{"code":1}`),
		`update {"sessionUpdate":"of_the_future"}`,
		`update {"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"aside"},"_meta":{"parentToolCallId":"c0"}}`,
		"think so", "say It is 42.", "think done",
		`end {"stopReason":"end_turn","usage":{"inputTokens":5,"outputTokens":2,"totalTokens":9}}`,
	).answers("I will look.\n\nIt is 42.")
	check.Equal(t, "events", r.story(), []string{
		"0 turn_start", "1 thinking one thought", "1 text I will", "1 text look.",
		`1 tool_call read {"path":"a"}`, "1 tool_result read 42", `2 tool_call bash {"title":"ls"}`, `2 tool_result! bash {"code":1}`,
		"3 thinking so", "3 text It is 42.", "3 thinking done", "0 turn_end completed",
	})
	check.Equal(t, "usage", r.result.Usage, spent(5, 2, 9, 2))
	check.Equal(t, "session of an agent that keeps none", r.result.SessionID, "")
}

func TestBrokenTextLeavesTheRestWhole(t *testing.T) {
	const open, end = `{"jsonrpc":"2.0","method":"session/update","params":{"update":{"sessionUpdate":"agent_message_chunk","content":{"text":"`, `"}}}}` + "\n"
	for want, writes := range map[string][]string{
		"a\uFFFD中":   {open + "a\xff中" + end},
		"b中":         {open + "b\xe4", "\xb8\xad" + end},
		"c中文":        {open + "c\xe4\xb8" + end, open + "\xad文" + end},
		"d😀!":        {open + `d\ud83d` + end, open + `\ude00!` + end},
		`e\ud83d`:    {open + `e\\ud83d` + end},
		"f\uFFFD ok": {open + `f\ud83d` + end, open + " ok" + end},
	} {
		var script []string
		for _, text := range writes {
			script = append(script, "write "+strconv.Quote(text), "sleep 1ms")
		}
		puppet(t).prompt(script...).answers(want)
	}
}

func TestUnreportedUsageStaysUnknown(t *testing.T) {
	r := puppet(t).prompt(`update {"sessionUpdate":"usage_update","used":900,"size":1000}`, "say hi").answers("hi")
	check.Equal(t, "usage", r.result.Usage, agora.Usage{ToolCalls: new(int64(0))})
}

func TestASlowSinkHoldsAFloodBack(t *testing.T) {
	const n = 5000
	r, first := puppet(t, "hasty"), true
	r.onText = func() {
		if first {
			first = false
			time.Sleep(200 * time.Millisecond) // long enough to fill any queue
		}
	}
	var want strings.Builder
	for i := range n {
		want.WriteString(agents.FloodLine(i))
	}
	r.prompt("flood 5000").answers(want.String())
}

func TestPermissions(t *testing.T) {
	t.Run("ShowAllThatIsKnownOfTheCall", func(t *testing.T) {
		const diff = `[{"type":"diff","path":"a","oldText":"x","newText":"y"}]`
		r := puppet(t).prompt(
			tool("tool_call", `"name":"edit","title":"Edit a","rawInput":{"path":"a","n":12345678901234567890}`),
			"ask "+permission(options, `"rawInput":{},"content":`+diff),
		).answers("selected:yes")
		check.Equal(t, "ask", r.asked, []agora.ToolCall{{
			Tool: "edit", CallID: "c1", Title: "Edit a", Input: `{"arguments":{"path":"a","n":12345678901234567890},"content":` + diff + `}`,
		}})
	})
	t.Run("LeaveOutADiffThatIsTooLarge", func(t *testing.T) {
		large := `"` + strings.Repeat("x", agora.MaxAskBytes) + `"`
		r := puppet(t).prompt("ask " + permission(options, `"rawInput":{"a":1},"content":[{"type":"diff","newText":`+large+`}]`)).answers("selected:yes")
		check.Equal(t, "input", r.asked[0].Input, `{"a":1}`)
		r = puppet(t).prompt("ask " + permission(options, `"rawInput":{"a":`+large+`}`)).answers("selected:no")
		check.Equal(t, "asks for arguments that are too large", len(r.asked), 0)
	})
	t.Run("AreNeverRemembered", func(t *testing.T) {
		puppet(t).prompt("ask " + permission(always, `"title":"t"`)).answers("cancelled:")
	})
	t.Run("AreRefusedByAnythingButAllowed", func(t *testing.T) {
		for _, decide := range []func(context.Context) (agora.Ask, error){
			deny,
			func(context.Context) (agora.Ask, error) { return agora.Ask{Status: agora.AskExpired}, nil },
			func(context.Context) (agora.Ask, error) { return agora.Ask{Status: agora.AskAllowed}, errStopped },
		} {
			r := puppet(t)
			r.decide = decide
			r.prompt("ask " + removal).answers("selected:no")
		}
	})
	t.Run("SilenceAfterARefusalFails", func(t *testing.T) {
		r := puppet(t)
		r.decide = deny
		r.prompt("say Removing it.", "try "+removal, "say  ").fails(agora.FailCallRefused, `"Remove a" was refused (denied by user:admin: not there)`)
		puppet(t).prompt("try " + removal).answers("")
	})
}

func TestOnlyATurnThatRanItsCourseSucceeds(t *testing.T) {
	for stop, reason := range map[string]string{"max_tokens": "max-tokens", "max_turn_requests": "max-turn-requests", "refusal": "refusal", "cancelled": "aborted", "new": "error"} {
		r := puppet(t).prompt("say half", `end {"stopReason":"`+stop+`"}`).fails(agora.FailAgentError, stop)
		check.Equal(t, "reason", r.result.Reason, reason)
	}
}

func TestPromptsStayText(t *testing.T) {
	puppet(t).prompt("/approval-mode yolo").answers("Request:/approval-mode yolo")
	r := puppet(t)
	r.job.Attempt = 2
	r.prompt("say .").answers(strings.TrimSpace(r.job.RetryNotice()) + ".")
}

func TestSessions(t *testing.T) {
	const cost = `update {"sessionUpdate":"usage_update","used":1,"size":9,"cost":{"amount":2.5,"currency":"USD"}}`
	resumed := func(id string, traits ...string) *run {
		r := puppet(t, traits...)
		r.job.SessionID = id
		return r.prompt("say new", cost)
	}
	first := puppet(t, "load").prompt(cost).answers("")
	check.Equal(t, "session", first.result.SessionID, "s1")
	check.Equal(t, "cost", first.result.Usage.CostUSD, new(2.5))
	check.Equal(t, "usage after a replay", resumed("s1", "load").answers("new").result.Usage, agora.Usage{ToolCalls: new(int64(0)), CostUSD: new(0.5)})
	check.Equal(t, "cost with no earlier figure", resumed("s1", "load", "resume").answers("new").result.Usage.CostUSD, nil)

	check.Equal(t, "session that is gone", resumed("s0", "resume").fails(agora.FailAgentError, "starts afresh", "Resource not found").result.SessionID, "")
	check.Equal(t, "session that cannot be kept", resumed("s1").fails(agora.FailAgentError, "keeps no sessions").result.SessionID, "")
	check.Equal(t, "session while logged out", resumed("s1", "resume", "login").fails(agora.FailLoginRequired).result.SessionID, "s1")
}

func TestModelAndMode(t *testing.T) {
	with := func(trait string, opts acp.Options) *run {
		r := puppet(t, trait)
		r.opts = opts
		return r.prompt("settings")
	}
	r := with("options", acp.Options{Model: "large"}).answers(`session/set_config_option ["llm","l"]; session/set_config_option ["m","read-only"]`)
	check.Equal(t, "model", r.result.Model, "l")
	with("legacy", acp.Options{Model: "l"}).answers(`session/set_model ["l"]; session/set_mode ["default"]`)
	check.Equal(t, "default model", with("legacy", acp.Options{Mode: "yolo"}).answers("").result.Model, "s")
	with("options", acp.Options{Model: "xl"}).fails(agora.FailAgentStart, `no model "xl": it offers s, l`)
	with("plain", acp.Options{Mode: "plan"}).fails(agora.FailAgentStart, `no mode "plan": it offers no choice`)
}

func TestAStepsRouteIsHonouredOrRefused(t *testing.T) {
	with := func(route agora.ModelRoute) *run {
		r := puppet(t, "legacy")
		r.opts.Model, r.job.Step = "s", &agora.Step{Route: route}
		return r.prompt("settings")
	}
	check.Equal(t, "model", with(agora.ModelRoute{Model: "l"}).result.Model, "l")
	with(agora.ModelRoute{Provider: "p", Model: "l"}).fails(agora.FailAgentStart, `no model "p/l"`, "role_routes")
	with(agora.ModelRoute{ReasoningEffort: "high"}).fails(agora.FailAgentStart, `no thought_level "high"`, "role_routes")
	with(agora.ModelRoute{MaxTokens: 1}).fails(agora.FailAgentStart, "GAC_ROUTE_UNSUPPORTED")
}
