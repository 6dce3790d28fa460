//go:build unix

package dshruntime_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/dsh"
)

var (
	escalate       = dsh.Escalate("echo $((6*7))")
	askByTool      = dsh.Question("Which?", "red", "blue")
	askByWaterfall = dsh.Reply{Calls: []dsh.ToolCall{{Name: "ask_by_waterfall", Arguments: askByTool.Calls[0].Arguments}}}
	allowed        = agora.Ask{Status: agora.AskAllowed}
)

func (o order) settled(asks ...agora.Ask) order {
	o.Settled = asks
	return o
}

// shown checks what the model was shown for each call. Errors start with "Error: ".
func (r *run) shown(wants ...string) *run {
	r.t.Helper()
	results := r.all(agora.EventToolResult)
	if !slices.EqualFunc(results, wants, func(e agora.Event, want string) bool {
		return strings.HasPrefix(e.Text, want) && e.IsError == strings.HasPrefix(want, "Error: ")
	}) {
		r.t.Fatalf("results %+v, want %q", results, wants)
	}
	return r
}

func asksForEachCall(t *testing.T, s *site) {
	long := dsh.Escalate("echo $((6*7)) # " + strings.Repeat("x", 100_000))
	r := s.start(t, job("", long, escalate, escalate, escalate, dsh.Say("ok")).settled(
		allowed, agora.Ask{Status: agora.AskDenied, Comment: "not today"}, agora.Ask{Status: agora.AskExpired},
	)).completes().shown(
		"42", "Error: the call was rejected: not today", "Error: the call was rejected, since nobody decided on it in time",
		"Error: the call was rejected, since approval could not be asked for",
	)
	want := agora.ToolCall{Tool: "bash", CallID: r.all(agora.EventToolCall)[0].CallID, Reason: "escalate sandbox to danger-full-access: A test", Input: long.Calls[0].Arguments}
	if got := *r.all("asked")[0].Ask.Call; got != want {
		t.Errorf("asked for %.200q", got)
	}
}

func asksForACallMadeByCode(t *testing.T, s *site) {
	o := job("", dsh.Call("run_code", map[string]string{"code": "await tools.bash(" + escalate.Calls[0].Arguments + ")", "description": "Echo"}), dsh.Say("ok"))
	o.Settings.Preset = "code"
	r := s.start(t, o.settled(allowed)).completes().shown("42", "")
	if call := r.all("asked")[0].Ask.Call; call.Tool != "bash" || gjson.Get(call.Input, "command").Str != "echo $((6*7))" {
		t.Errorf("asked for %+v", call)
	}
}

func refusesACallThatReadsTwoWays(t *testing.T, s *site) {
	twice := dsh.Reply{Calls: []dsh.ToolCall{{Name: "bash", Arguments: `{"command":"true",` + escalate.Calls[0].Arguments[1:]}}}
	s.start(t, job("", twice, dsh.Say("ok")).settled(allowed)).completes().shown("Error: the call was rejected, since it cannot be shown")
}

func asksQuestions(t *testing.T, s *site) {
	sloppy := dsh.Reply{Calls: []dsh.ToolCall{{Name: "ask_user_question", Arguments: `{"questions":[{"id":"q","question":"Why?"},` +
		`{"id":"q","question":"How?","multi_select":true,"options":[{"label":"fast","description":"No tests."},"slow",{}]}]}`}}}
	blue := agora.Ask{Status: agora.AskAnswered, Answers: []agora.Answer{{ID: "q", Selected: []string{"blue"}}}}
	words := agora.Ask{Status: agora.AskAnswered, Answers: []agora.Answer{{ID: "q", Text: "because"}}}
	plan := dsh.Call("exit_plan_mode", map[string]string{"plan": "# Plan"})
	r := s.start(t, job("", askByTool, askByWaterfall, sloppy, askByTool, plan, dsh.Say("ok")).settled(blue, blue, words, agora.Ask{Status: agora.AskExpired}))
	r.completes().shown(
		`{"answers":[{"id":"q","selected":["blue"]}]}`, `{"answers":[{"id":"q","selected":["blue"]}]}`,
		`{"answers":[{"id":"q","selected":[],"custom":"because"}]}`, "Error: nobody answered in time", "Error: nobody is there to review a plan",
	)
	want := []agora.Question{{ID: "q", Text: "Why?"}, {ID: "q#2", Text: "How?\nfast: No tests.", Options: []string{"fast", "slow"}, MultiSelect: true}}
	check.Equal(t, "questions", r.all("asked")[2].Ask.Questions, want)
}

func cancelWithdrawsAnAsk(t *testing.T, s *site) {
	for _, call := range []dsh.Reply{escalate, askByTool} {
		r := s.start(t, job("", call, dsh.Say("ok")).settled(agora.Ask{Status: agora.AskOpen})).until("asked").cancel()
		if len(r.all("withdrawn")) != 1 || r.Reason != "aborted" {
			t.Errorf("%s: events %q", call.Calls[0].Name, r.outline())
		}
	}
}

func (r *run) steer(text string) *run {
	r.t.Helper()
	r.site.command(r.t, "/steer-job "+r.id+" "+text)
	return r
}

func steers(t *testing.T, s *site) {
	gate := s.Model.NewGate()
	r := s.start(t, job("", held(gate, "first "), dsh.Say("second"))).until("text first ").steer("turn left")
	gate.Release()
	if r.completes(); r.Answer != "first released\n\nsecond" || !s.Model.LastRequest(t, "turn left").Saw("first released") {
		t.Errorf("answer %q", r.Answer)
	}

	r = s.start(t, job("", held(s.Model.NewGate(), "busy"))).until("text busy").steer("never read").cancel()
	s.start(t, job("after the steer", dsh.Say("ok")).in(r.SessionID)).completes()
	if s.Model.LastRequest(t, "after the steer").Saw("never read") {
		t.Error("a cancelled dispatch's steer reached the next one")
	}
}

func keepsASteerFromAUsersTurn(t *testing.T, s *site) {
	user, gate := s.web.NewSession(t), s.Model.NewGate()
	id := user.Send(t, dsh.Script(held(gate, "theirs ")))
	gate.AwaitReached(t)
	r := s.start(t, job("", dsh.Say("ours"), dsh.Say("steered")).in(user.ID)).until("prompt_accepted 25").steer("turn right")
	gate.Release()
	if turn := user.Await(t, id); turn.Reason != "completed" || r.completes().Answer != "ours\n\nsteered" {
		t.Errorf("the user's turn ended as %s, and ours said %q", turn.Reason, r.Answer)
	}
}
