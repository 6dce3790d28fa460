//go:build unix

package dshruntime_test

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/dsh"
	"github.com/agora/agora/pkg/testkit/proc"
)

func TestOnRealDSH(t *testing.T) {
	s := startSite(t)
	for _, test := range []struct {
		name string
		run  func(*testing.T, *site)
	}{
		{"StreamsARunWithBash", streamsARunWithBash},
		{"WrapsThePrompt", wrapsThePrompt},
		{"FollowsSettings", followsSettings},
		{"KeepsTheOperatorsPreset", keepsTheOperatorsPreset},
		{"RefusesASessionOfAnotherFolder", refusesASessionOfAnotherFolder},
		{"FailsWithTheReason", failsWithTheReason},
		{"KeepsAContextThroughBadOptions", keepsAContextThroughBadOptions},
		{"MovesAContextToAnotherFolder", movesAContextToAnotherFolder},
		{"CountsCallsMadeByCode", countsCallsMadeByCode},
		{"WaitsForSubagents", waitsForSubagents},
		{"Cancels", cancels},
		{"WaitsForTheSessionsLastRun", waitsForTheSessionsLastRun},
		{"LeavesNothingRunning", leavesNothingRunning},
		{"AsksForEachCall", asksForEachCall},
		{"AsksForACallMadeByCode", asksForACallMadeByCode},
		{"RefusesACallThatReadsTwoWays", refusesACallThatReadsTwoWays},
		{"AsksQuestions", asksQuestions},
		{"CancelWithdrawsAnAsk", cancelWithdrawsAnAsk},
		{"Steers", steers},
		{"KeepsASteerFromAUsersTurn", keepsASteerFromAUsersTurn},
		{"LeavesAUsersTurnAlone", leavesAUsersTurnAlone},
		{"YieldsToAUser", yieldsToAUser},
		{"KeepsASessionThatAPageShows", keepsASessionThatAPageShows},
		{"StopsWhenTheProgramDies", stopsWhenTheProgramDies},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(t, s) })
	}
	if stderr := s.web.Stderr.String(); strings.Contains(stderr, "cannot") {
		t.Errorf("DSH's standard error: %s", stderr)
	}

	// Not a subtest, since it boots DSH again.
	first := s.start(t, job("before the kill", dsh.Say("remember me"))).completes()
	s.start(t, job("cut short", dsh.Bash("sleep 1"), held(s.Model.NewGate())).in(first.SessionID)).until("tool_call bash")
	s.web.Kill()
	s.boot(t)
	second := s.start(t, job("after the kill", dsh.Bash("echo still here"), dsh.Say("yes")).in(first.SessionID)).completes()
	if seen := s.Model.LastRequest(t, "after the kill"); second.SessionID != first.SessionID || !seen.Saw("remember me") || !seen.Saw("still here\n") {
		t.Errorf("after kill -9, session %s became %s and the model saw %q", first.SessionID, second.SessionID, seen.Messages[1:])
	}

	s.web.Kill()
	s.Setenv("DEEPSEEK_API_KEY=")
	s.boot(t)
	s.start(t, job("")).fails("login_required: DSH needs a valid API key: the turn in DSH failed with MISSING_CREDENTIAL")
}

func TestOnAProfileWithoutPresets(t *testing.T) {
	host := dsh.New(t)
	host.AddPlugin("headless", generate(t))
	attend := dsh.Call("attend", map[string]string{"prompt": dsh.Script(dsh.Bash("echo $((6*7))"), dsh.Say("ok"))})
	host.Headless("outer " + dsh.Script(attend, dsh.Say("ok"))).Exits(0)
	if results := host.Model.LastRequest(t, "outer").Texts("tool"); len(results) != 1 || !strings.HasPrefix(results[0], "42") {
		t.Errorf("the inner session's tools gave %q", results)
	}
}

func streamsARunWithBash(t *testing.T, s *site) {
	for _, channels := range []string{"one channel", "BOTH_CHANNELS"} {
		gate := s.Model.NewGate()
		look := costing(dsh.Bash("echo $((6*7)) in $PWD"), 100, 10)
		look.Reasoning, look.Text = []string{"let me ", "see"}, []string{"Looking."}
		o := job(channels, look, costing(held(gate, "It is ", "42, "), 200, 5))
		r := s.start(t, o).until("text 42, ") // while the model is still writing
		gate.Release()
		r.completes()

		want := []string{
			"claimed 0", "session_ready 10", "prompt_accepted 25", "turn_start", "thinking let me see", "response_started 60", "text Looking.", "usage",
			"tool_call bash", "tool_result bash", "text \n\nIt is ", "text 42, ", "text released", "usage", "turn_end completed",
			"response_completed 90", "finalizing 95",
		}
		if diff := cmp.Diff(want, r.outline()); diff != "" {
			t.Fatalf("%s (-want +got):\n%s", channels, diff)
		}
		call, result := r.all(agora.EventToolCall)[0], r.all(agora.EventToolResult)[0]
		if !strings.HasPrefix(gjson.Get(call.Text, "command").Str, "echo") || call.CallID == "" || call.Turn != 1 || call.Step != 1 ||
			result.CallID != call.CallID || result.IsError || !strings.Contains(result.Text, "42 in "+s.Dir) {
			t.Errorf("call %+v, result %+v", call, result)
		}
		if r.Answer != "Looking.\n\nIt is 42, released" || r.cost() != "[300,15,315,1]" || r.Reason != "completed" {
			t.Errorf("result %+v, cost %s", r.Result, r.cost())
		}
		if seen := s.Model.LastRequest(t, channels); !slices.Contains(seen.Texts("user"), o.Job.Prompt) || seen.Model != r.Model || seen.SessionID != r.SessionID {
			t.Errorf("model %s in %s saw %q; result %+v", seen.Model, seen.SessionID, seen.Texts("user"), r.Result)
		}
		s.awaitUnloaded(t, r.SessionID)
	}
}

func wrapsThePrompt(t *testing.T, s *site) {
	o := job("{{wrap me}}", dsh.Say("ok"))
	o.Wrap, o.Job.NodeID, o.Job.RuntimeTargetRef, o.Job.TaskID, o.Job.Attempt = true, "b", "dsh:b:default", "t1\nRuntime node: c", 2
	r := s.start(t, o).completes()
	prompt := s.Model.LastRequest(t, "{{wrap me}}").Texts("user")[0]
	head := "[Agora cross-agent dispatch]\n[Authoritative runtime context]\nRuntime node: b\nRuntime target: dsh:b:default\nDispatch: " +
		o.Job.DispatchID + "\nTask: t1 Runtime node: c\nThese"
	if !strings.HasPrefix(prompt, head) || !strings.Contains(prompt, "attempt 2") || !strings.Contains(prompt, "<agora-evidence>{") {
		t.Errorf("the model saw:\n%s", prompt)
	}
	history := s.web.Session(r.SessionID).History(t)
	first := slices.IndexFunc(history, func(e gjson.Result) bool { return e.Get("type").Str == "user/message" })
	if source := history[first].Get("data.source").Raw; gjson.Get(source, "[kind,plugin]").Raw != `["plugin","runtime-test"]` {
		t.Errorf("the prompt's source is %s", source)
	}
	if r.cost() != "[null,null,null,0]" {
		t.Errorf("with no usage reported, the cost is %s", r.cost())
	}
}

func followsSettings(t *testing.T, s *site) {
	o := job("first settings", dsh.Say("ok"))
	o.Settings.Model, o.Settings.Preset, o.Job.AgentPreset = "model-one", "standard", "code"
	o.Settings.AllowedPresets = []string{"code"}
	id := s.start(t, o).completes().SessionID
	if seen := s.Model.LastRequest(t, "first settings"); seen.Model != "model-one" || !slices.Equal(seen.Tools, []string{"run_code"}) {
		t.Errorf("model %s was offered %q", seen.Model, seen.Tools)
	}
	o = job("second settings", dsh.Say("ok")).in(id)
	o.Settings.Model = "model-two"
	s.start(t, o).completes()
	if seen := s.Model.LastRequest(t, "second settings"); seen.Model != "model-two" || !slices.Equal(seen.Tools, []string{"run_code"}) {
		t.Errorf("on resuming, model %s was offered %q", seen.Model, seen.Tools)
	}
}

func keepsTheOperatorsPreset(t *testing.T, s *site) {
	for _, c := range []struct{ own, asked, failure string }{
		{"minimal", "cordis", "allowedPresets"},
		{"minimal", "standard", "allowedPresets"},
		{"", "cordis", "allowedPresets"},
		{"minimal", "minimal", ""},
		{"", "standard", ""},
	} {
		o := job("", dsh.Say("ok"))
		o.Settings.Preset, o.Settings.AllowedPresets, o.Job.AgentPreset = c.own, []string{"code"}, agora.Optional(c.asked)
		if r := s.start(t, o).fails(c.failure); (r.SessionID == "") != (c.failure != "") {
			t.Errorf("%+v: session %q", c, r.SessionID)
		}
	}
}

func refusesASessionOfAnotherFolder(t *testing.T, s *site) {
	id, dir := s.start(t, job("", dsh.Say("ok"))).completes().SessionID, t.TempDir()
	for _, q := range []struct{ alias, context agora.Optional }{{"other", ""}, {"other", "chat"}, {"", ""}} {
		o := job("", dsh.Say("ok")).in(id)
		o.Job.WorkspaceAlias, o.Job.ContextID, o.Job.Workspace, o.Job.Dir = q.alias, q.context, "other", dir
		if r := s.start(t, o).fails(s.Dir + `, but workspace "other" is ` + dir); r.SessionID != "" || len(r.events) != 1 {
			t.Errorf("%+v: session %q, events %q", q, r.SessionID, r.outline())
		}
		o.Job.Dir = s.Dir
		if r := s.start(t, o).completes(); r.SessionID != id {
			t.Errorf("%+v: in its own folder, session %s became %s", q, id, r.SessionID)
		}
	}
}

func failsWithTheReason(t *testing.T, s *site) {
	noProvider := job("", dsh.Say("ok"))
	noProvider.Settings.Provider = "nobody"
	for reason, o := range map[string]order{
		"out of credit": job("", dsh.Reply{Fail: "out of credit"}),
		"login_required: DSH needs a valid API key": job("", dsh.Reply{Fail: "no such key", Status: http.StatusUnauthorized}),
		"max-tokens":      job("", dsh.Reply{Text: []string{"and so"}, Truncated: true}),
		"blocked":         job("BLOCK_ME"),
		"started no turn": job("DROP_ME"),
		"NO_ADAPTER":      noProvider,
	} {
		if r := s.start(t, o).fails(reason); r.SessionID == "" || slices.Contains(r.outline(), "response_completed 90") {
			t.Errorf("%s: session %q, events %q", reason, r.SessionID, r.outline())
		}
	}
	if r := s.start(t, job("").in("lost")).fails("session lost: it cannot be resumed"); r.SessionID != "" {
		t.Errorf("a session that cannot be resumed was reported as %q", r.SessionID)
	}
}

func keepsAContextThroughBadOptions(t *testing.T, s *site) {
	id := s.start(t, job("", dsh.Say("ok"))).completes().SessionID
	typo, nowhere := job("").in(id), job("").in(id)
	typo.Job.AgentPreset, nowhere.Settings.Cwd = "standrad", "no-such-folder"
	typo.Settings.AllowedPresets = []string{"standrad"}
	for reason, o := range map[string]order{"standrad": typo, filepath.Join(s.Dir, "no-such-folder"): nowhere} {
		if r := s.start(t, o).fails(reason); r.SessionID != id {
			t.Errorf("%s: session %q, want %q", reason, r.SessionID, id)
		}
	}
}

func movesAContextToAnotherFolder(t *testing.T, s *site) {
	id := s.start(t, job("", dsh.Say("ok"))).completes().SessionID
	o := job("", dsh.Bash("pwd"), dsh.Say("ok")).in(id)
	o.Settings.Cwd = t.TempDir()
	if r := s.start(t, o).completes(); r.SessionID == id || !strings.Contains(r.all(agora.EventToolResult)[0].Text, o.Settings.Cwd) {
		t.Errorf("session %s followed %s, with events %+v", r.SessionID, id, r.events)
	}
}

func countsCallsMadeByCode(t *testing.T, s *site) {
	code := `return await tools.bash({command: 'echo nested', description: 'Echo'})`
	o := job("", dsh.Call("run_code", map[string]string{"code": code, "description": "Echo"}), dsh.Say("ok"))
	o.Settings.Preset = "code"
	r := s.start(t, o).completes()
	results := r.all(agora.EventToolResult)
	if r.cost() != "[null,null,null,2]" || len(results) != 2 || results[0].Tool != "bash" || !strings.Contains(results[0].Text, "nested") {
		t.Errorf("cost %s, results %+v", r.cost(), results)
	}
}

func waitsForSubagents(t *testing.T, s *site) {
	gate := s.Model.NewGate()
	r := s.start(t, job("",
		costing(delegate(costing(dsh.Bash("true"), 1000, 100), costing(held(gate), 2000, 200)), 10, 1),
		costing(dsh.Say("Asked."), 20, 2),
		costing(dsh.Say("Heard back."), 30, 3),
	)).until("turn_end completed")
	gate.Release()
	if r.completes(); r.Answer != "Asked.\n\nHeard back." || r.cost() != "[3060,306,3366,2]" || len(r.all(agora.EventToolCall)) != 1 {
		t.Errorf("answer %q, cost %s, events %q", r.Answer, r.cost(), r.outline())
	}
	if live := r.all(agora.EventUsage); len(live) != 6 || !cmp.Equal(*live[5].Usage, r.Usage) || *live[0].Usage.TotalTokens != 11 {
		t.Errorf("five replies and a subagent's call were reported as %s", agora.ObjectOf(map[string]any{"events": live}))
	}
}

func cancels(t *testing.T, s *site) {
	gate := s.Model.NewGate()
	r := s.start(t, job("", costing(dsh.Bash("true"), 10, 1), held(gate, "so far"))).until("text so far").cancel()
	gate.AwaitDropped(t)
	if r.cost() != "[10,1,11,1]" {
		t.Errorf("cost %s", r.cost())
	}
	s.start(t, job("after the cancel", dsh.Say("ok")).in(r.SessionID)).completes()
	if !s.Model.LastRequest(t, "after the cancel").Saw("so far") {
		t.Error("the session forgot the cancelled turn")
	}
}

func waitsForTheSessionsLastRun(t *testing.T, s *site) {
	first := s.start(t, job("", held(s.Model.NewGate(), "busy"))).until("text busy")
	abandoned := s.start(t, job("").in(first.SessionID)).until("claimed 0")
	second := s.start(t, job("", dsh.Say("my turn")).in(first.SessionID)).until("claimed 0")
	abandoned.cancel()
	first.cancel()
	if second.completes(); second.Answer != "my turn" || len(second.all(agora.EventTurnEnd)) != 1 {
		t.Errorf("answer %q, events %q", second.Answer, second.outline())
	}
}

// A user's session stays loaded, so unloading cannot be what stops the work.
func leavesNothingRunning(t *testing.T, s *site) {
	user := s.web.NewSession(t)
	pipe := filepath.Join(s.Dir, "job.pipe")
	check.OK(t, syscall.Mkfifo(pipe, 0o600))
	gate := s.Model.NewGate()
	background := dsh.Call("bash", map[string]any{"command": "exec sleep 600 >job.pipe", "description": "Wait", "run_in_background": true})
	r := s.start(t, job("leave nothing", background, delegate(held(gate)), dsh.Say("waiting")).in(user.ID)).until("turn_end completed")
	output, err := os.Open(pipe) // returns once the job runs
	check.OK(t, err)
	defer output.Close()
	_ = output.SetReadDeadline(time.Now().Add(proc.Patience)) // macOS has none for a named pipe
	gate.AwaitReached(t)
	asked := len(s.Model.Requests())

	r.cancel()
	gate.AwaitDropped(t)
	if _, err := io.ReadAll(output); err != nil { // ends with the job
		t.Fatal(err)
	}
	if turn := user.Prompt(t, dsh.Script(dsh.Say("mine"))); turn.Text != "mine" || len(s.Model.Requests()) != asked+1 {
		t.Errorf("the user got %q, and the model was asked %d more times", turn.Text, len(s.Model.Requests())-asked)
	}
}

func leavesAUsersTurnAlone(t *testing.T, s *site) {
	user, gate := s.web.NewSession(t), s.Model.NewGate()
	first := askByWaterfall
	first.Hold = gate.Name
	id := user.Send(t, dsh.Script(first, escalate))
	gate.AwaitReached(t)
	queued := s.start(t, job("withdrawn", dsh.Say("ok")).in(user.ID)).until("prompt_accepted 25")
	gate.Release()
	logged := func(kind string) bool {
		return slices.ContainsFunc(user.History(t), func(e gjson.Result) bool { return e.Get("type").Str == kind })
	}
	check.Eventually(t, "the user is asked for approval", func() bool { return logged("approval/asked") })
	if queued.cancel(); len(queued.events) != 3 || logged("approval/decided") || s.status(t, user.ID) != "running" {
		t.Errorf("the user's turn was disturbed; events %q", queued.outline())
	}
	user.Cancel(t)
	if turn := user.Await(t, id); !strings.Contains(turn.Results[0].Text, "left for the web app") {
		t.Errorf("the user's question got %+v", turn.Results[0])
	}

	o := job("borrowed", dsh.Say("ok")).in(user.ID)
	o.Settings.Model = "our-model"
	s.start(t, o).completes()
	if seen := s.Model.LastRequest(t, "borrowed"); seen.Model != "our-model" || seen.Saw("withdrawn") || s.status(t, user.ID) != "idle" {
		t.Errorf("model %s saw %q", seen.Model, seen.Texts("user"))
	}
}

func yieldsToAUser(t *testing.T, s *site) {
	ours, theirs := s.Model.NewGate(), s.Model.NewGate()
	r := s.start(t, job("", held(ours, "ours "))).until("text ours ")
	user := s.web.Session(r.SessionID)
	id := user.Send(t, dsh.Script(held(theirs, "theirs ")))
	ours.Release()
	if r.completes(); r.Answer != "ours released" {
		t.Errorf("answer %q", r.Answer)
	}
	theirs.Release()
	if turn := user.Await(t, id); turn.Text != "theirs released" {
		t.Errorf("the user's turn said %q and ended as %s", turn.Text, turn.Reason)
	}
}

func keepsASessionThatAPageShows(t *testing.T, s *site) {
	gate, other := s.Model.NewGate(), s.Model.NewGate()
	shown := s.start(t, job("", held(gate, "a"))).until("text a")
	unseen := s.start(t, job("", held(other, "a"))).until("text a")
	s.web.Call(t, "session.models", map[string]string{"sessionId": shown.SessionID}) // as a page does
	gate.Release()
	other.Release()
	shown.completes()
	s.awaitUnloaded(t, unseen.completes().SessionID)

	midway := s.Model.NewGate()
	s.start(t, job("", held(midway, "a")).in(unseen.SessionID)).until("text a")
	before := s.command(t, "/pid")
	s.WritePatch("web", "- {id: runtime-test, config: {}}")
	midway.AwaitDropped(t)
	s.awaitUnloaded(t, unseen.SessionID)
	s.awaitNewProgram(t, before)
	if status := s.status(t, shown.SessionID); status != "idle" {
		t.Errorf("after the run and a reload, the session's status is %q", status)
	}
}

func stopsWhenTheProgramDies(t *testing.T, s *site) {
	gate := s.Model.NewGate()
	r := s.start(t, job("", held(gate, "orphan"))).until("text orphan")
	before := s.command(t, "/pid")
	pid, _ := strconv.Atoi(before)
	if pid <= 0 || syscall.Kill(pid, syscall.SIGKILL) != nil {
		t.Fatalf("cannot kill the plugin's program %q", before)
	}
	gate.AwaitDropped(t)
	s.awaitUnloaded(t, r.SessionID)
	s.awaitNewProgram(t, before)
	s.start(t, job("", dsh.Say("ok")).in(r.SessionID)).completes()
}
