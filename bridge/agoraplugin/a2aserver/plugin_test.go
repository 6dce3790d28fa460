//go:build unix

package a2aserver

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/browser"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/dsh"
)

const (
	rowToken   = "from the row"
	minimalRow = "- {id: a2a-server, config: {port: 0, authToken: from the row, preset: standard}}\n"
)

func TestConversationsOutliveDSH(t *testing.T) {
	s := newSite(t)
	s.WritePatch("web", minimalRow)
	contextMap := filepath.Join(s.Home, "storages", "a2a-context-map.json")
	check.Write(t, contextMap, `{"the": "original's"}`)
	s.boot()

	c, bash := s.caller(t, rowToken), dsh.Bash("echo $((6*7)) | tee made.txt")
	bash.Reasoning = []string{"Let me look."}
	prompt := "The word is quince. " + dsh.Script(bash, dsh.Say("It is 42."))
	first := c.open("feishu/chat 1", prompt)
	check.Is(t, first.task.Status.State, sdk.TaskStateSubmitted)
	frames, err := first.rest()
	check.OK(t, err)
	check.Is(t, frames, []string{
		"TASK_STATE_WORKING",
		"StreamEvent turn_start",
		"StreamEvent thinking Let me look.",
		"StreamEvent tool_call bash " + bash.Calls[0].Arguments,
		"StreamEvent tool_result bash 42",
		"StreamText It is 42.",
		"StreamEvent turn_end completed",
		"Result It is 42.",
		"TASK_STATE_COMPLETED",
	})
	check.Is(t, check.Read(t, filepath.Join(s.Dir, "made.txt")), "42\n")
	if asked := s.Model.LastRequest(t, "quince"); !slices.Contains(asked.Texts("user"), prompt) || asked.Model != "deepseek-v4-flash" {
		t.Errorf("the model %s was given %q", asked.Model, asked.Texts("user"))
	}
	damaged := s.ask(c, "damaged", "The word is medlar.").SessionID

	s.web.Kill()
	logs, _ := filepath.Glob(filepath.Join(s.Home, "sessions", "*", damaged, "session.*"))
	check.Is(t, len(logs), 1)
	check.Write(t, logs[0], "not a log")
	s.WritePatch("web", strings.Replace(minimalRow, "port:", "permissions: caller, port:", 1))
	s.boot()

	t.Run("the row lets the caller approve", func(t *testing.T) { testCallerApproves(t, s) })
	t.Run("the next message sees the first", func(t *testing.T) {
		c := s.caller(t, rowToken)
		second := s.ask(c, "feishu/chat 1", "Which word?")
		check.Is(t, second.Saw("quince") && second.Saw("It is 42.") && !second.Saw("medlar"), true)
		task, err := c.GetTask(t.Context(), &sdk.GetTaskRequest{ID: first.task.ID})
		check.OK(t, err)
		check.Is(t, task.Status.State, sdk.TaskStateCompleted)
		check.Is(t, check.Read(t, contextMap), `{"the": "original's"}`)
	})
	t.Run("a session that cannot be resumed fails once", func(t *testing.T) {
		c := s.caller(t, rowToken)
		failed := c.send("damaged", "Still there?")
		check.Is(t, failed.Status.State, sdk.TaskStateFailed)
		check.Contains(t, failed.Status.Message.Parts[0].Text(), "cannot be resumed")
		check.Is(t, s.ask(c, "damaged", "Start again.").Saw("medlar"), false)
		check.Is(t, s.ask(c, "damaged", "And go on.").Saw("Start again."), true)
	})
}

func TestARunningServer(t *testing.T) {
	s := newSite(t)
	s.WritePatch("web", minimalRow)
	s.boot()
	for _, test := range []struct {
		name string
		run  func(*testing.T, *site)
	}{
		{"two messages in one context run in order", testOrder},
		{"a new token keeps the conversation", testTokenChange},
		{"settings apply to the next request", testLiveSettings},
		{"the command resets a context", testCommand},
		{"a call waits for someone who is signed in", testApproval},
		{"the card", testCard},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(t, s) })
	}
}

func testOrder(t *testing.T, s *site) {
	c, gate := s.caller(t, rowToken), s.Model.NewGate()
	c.open("ordered", "First. "+dsh.Script(dsh.Reply{Hold: gate.Name, Rest: []string{"The first is done."}}))
	gate.AwaitReached(t)
	second := c.open("ordered", "Second. "+dsh.Script(dsh.Say("So is the second.")))
	s.ask(c, "beside", "Meanwhile.")
	waiting, err := c.GetTask(t.Context(), &sdk.GetTaskRequest{ID: second.task.ID})
	check.OK(t, err)
	check.Is(t, waiting.Status.State, sdk.TaskStateSubmitted)

	gate.Release()
	frames, err := second.rest()
	check.OK(t, err)
	check.Is(t, frames[len(frames)-2:], []string{"Result So is the second.", "TASK_STATE_COMPLETED"})
	check.Is(t, s.Model.LastRequest(t, "Second.").Texts("assistant"), []string{"The first is done."})
}

func testTokenChange(t *testing.T, s *site) {
	gate := s.Model.NewGate()
	running := s.caller(t, rowToken).open("kept", "The word is sloe. "+dsh.Script(dsh.Reply{Hold: gate.Name, Rest: []string{"Noted."}}))
	gate.AwaitReached(t)
	s.change(t, `{"set": {"authToken": "x"}}`)
	_, err := running.rest()
	check.Contains(t, err.Error(), "token has been changed")
	check.Is(t, s.accepts(t, rowToken), false)

	gate.Release()
	c := s.caller(t, "x")
	check.Is(t, s.ask(c, "kept", "Which word now?").Saw("sloe"), true)
	task, err := c.GetTask(t.Context(), &sdk.GetTaskRequest{ID: running.task.ID})
	check.OK(t, err)
	check.Is(t, task.Status.State, sdk.TaskStateCompleted)

	s.change(t, `{"set": {"authToken": " "}}`)
	check.Is(t, []bool{s.accepts(t, "x"), s.accepts(t, "")}, []bool{true, false})
	s.change(t, `{"clear": ["authToken"]}`)
	check.Is(t, []bool{s.accepts(t, "x"), s.accepts(t, ""), s.accepts(t, rowToken)}, []bool{false, false, true})
}

func testLiveSettings(t *testing.T, s *site) {
	c := s.caller(t, rowToken)
	check.Is(t, slices.Contains(s.ask(c, "live", "The word is rowan.").Tools, "glob"), true)
	s.change(t, `{"set": {"model": "another", "preset": "minimal"}}`)
	next := s.ask(c, "live", "With new settings.")
	check.Is(t, []any{next.Model, slices.Contains(next.Tools, "glob"), next.Saw("rowan")}, []any{"another", false, true})

	check.Write(t, filepath.Join(s.Dir, "elsewhere", "here.txt"), "found it")
	s.change(t, `{"set": {"cwd": "elsewhere"}, "clear": ["model", "preset"]}`)
	c.send("live", "Look around. "+dsh.Script(dsh.Bash("cat here.txt"), dsh.Say("Done.")))
	moved := s.Model.LastRequest(t, "Look around.")
	check.Is(t, []bool{moved.Saw("found it"), moved.Saw("rowan")}, []bool{true, false})

	s.change(t, `{"set": {"provider": "nobody", "contextMapTtlDays": 1e-9}}`)
	check.Contains(t, c.send("no provider", "Hello.").Status.Message.Parts[0].Text(), "nobody")
	s.change(t, `{"clear": ["provider"]}`)
	check.Is(t, s.ask(c, "live", "After a long time.").Saw("Look around."), false)
	s.change(t, `{"clear": ["cwd", "contextMapTtlDays"]}`)
}

func testCommand(t *testing.T, s *site) {
	c, session := s.caller(t, rowToken), s.web.NewSession(t)
	s.ask(c, `it's "a b"`, "The word is damson.")
	_, text := session.Command(t, `/a2a reset it's "a b"`)
	check.Contains(t, text, "starts afresh")
	check.Is(t, s.ask(c, `it's "a b"`, "After the reset.").Saw("damson"), false)

	_, text = session.Command(t, "/a2a")
	check.Contains(t, text, s.url)
	check.Contains(t, text, "agora dashboard users add NAME --db ")
	check.Is(t, strings.Contains(text, rowToken), false)
	kind, text := session.Command(t, "/a2a reset")
	check.Is(t, []string{kind, text}, []string{"error", usage})
}

func testCard(t *testing.T, s *site) {
	field := func(key string) string { return `//*[@data-key="` + key + `"]` }
	s.web.SkipWelcome(t)
	page := browser.Open(t, s.web.URL)
	for _, label := range []string{"Settings", "Plugins"} {
		page.Click(`//button[.="` + label + `"]`)
	}
	page.Click(`//summary[contains(., "A2A server")]`)
	page.Await(field("port") + `[contains(., "` + s.url + `")][contains(., "Applies on restart")]`)

	page.Type(field("authToken")+"//input", "typed-on-the-card")
	page.Type(field("host")+"//input", "localhost")
	page.Click(`//*[@class="bridge-card"]//button[.="Save"]`)
	page.Await(field("host") + `[contains(., "Overridden")][contains(., "Restart DSH to apply")]`)
	page.Await(field("authToken") + `[contains(., "Overridden")]//input[@value=""]`)
	check.Is(t, s.accepts(t, "typed-on-the-card"), true)
	if html := page.HTML(); strings.Contains(html, "typed-on-the-card") || strings.Contains(html, rowToken) {
		t.Error("the page holds a token")
	}

	page.Click(field("authToken") + `//button[.="Clear override"]`)
	page.Await(field("authToken") + `[not(contains(., "Overridden"))]`)
	check.Is(t, []bool{s.accepts(t, "typed-on-the-card"), s.accepts(t, ""), s.accepts(t, rowToken)}, []bool{false, false, true})
}

func TestWithNoTokenAndNoSettingsService(t *testing.T) {
	s := newSite(t)
	data := filepath.Join(s.Home, "storages", rowID)
	check.Write(t, filepath.Join(data, "settings.json"), `{"port": 0}`) // where the card keeps overrides on such a host
	const noService = "- {id: settings, disabled: true}\n"
	s.WritePatch("web", check.Read(t, s.PatchPath("web"))+noService) // the empty row that install wrote
	s.boot()

	path := filepath.Join(data, tokenFile)
	check.Contains(t, s.change(t, `{}`)["authToken"].Get("note").Str, path)
	info, err := os.Stat(path)
	check.OK(t, err)
	check.Is(t, info.Mode(), 0o600)
	token := strings.TrimSpace(check.Read(t, path))
	check.Is(t, s.accepts(t, ""), false)
	check.Is(t, strings.Contains(s.web.Stderr.String(), token), false)
	s.ask(s.caller(t, token), "one", "The word is bullace.")

	s.WritePatch("web", noService) // no row at all
	s.restart()
	check.Is(t, s.ask(s.caller(t, token), "one", "Which word?").Saw("bullace"), true)

	s.change(t, `{"set": {"authToken": "an override", "contextMapPath": "moved.json"}}`)
	s.Setenv("A2A_SERVER_TOKEN=from the variable")
	s.restart()
	check.Is(t, s.change(t, `{}`)["authToken"].Get("fromEnv").Bool(), true)
	check.Is(t, []bool{s.accepts(t, token), s.accepts(t, "an override")}, []bool{false, false})
	check.Is(t, s.ask(s.caller(t, "from the variable"), "one", "In another store.").Saw("bullace"), false)
	_, err = os.Stat(filepath.Join(s.Dir, "moved.store", "store.db"))
	check.OK(t, err)
}

func TestAShortTokenInTheVariableIsRefusedWhenExposed(t *testing.T) {
	s := newSite(t)
	s.WritePatch("web", "- {id: a2a-server, config: {port: 0, publicUrl: 'https://dsh.example.com'}}\n")
	s.Setenv("A2A_SERVER_TOKEN=x")
	s.Web().Stderr.Await("authToken needs at least 16 characters.*Correct the environment variable A2A_SERVER_TOKEN")
}

func TestATakenPortIsCorrectedOnTheCardAndWorkSurvivesAStop(t *testing.T) {
	s := newSite(t)
	s.WritePatch("web", fmt.Sprintf("- {id: a2a-server, config: {port: %d}}\n", takenPort(t)))
	check.Write(t, filepath.Join(s.Home, "settings.yaml"), "a2a-server:\n  authToken: as the original saved it\n")
	s.web = s.Web()
	s.web.Stderr.Await("set port or host")
	s.change(t, `{"set": {"port": 0}}`)
	s.awaitServing()

	const token = "as the original saved it"
	gate := s.Model.NewGate()
	s.Model.Answer(func(dsh.Request) dsh.Reply { return dsh.Reply{Hold: gate.Name, Rest: []string{"Done at last."}} })
	cut := s.caller(t, token).open("long", "Take your time.")
	gate.AwaitReached(t)
	s.web.Signal(syscall.SIGTERM)
	s.web.Exits(0)
	gate.Release()

	s.boot()
	c := s.caller(t, token)
	s.ask(c, "long", "This waits for the first.")
	task, err := c.GetTask(t.Context(), &sdk.GetTaskRequest{ID: cut.task.ID})
	check.OK(t, err)
	check.Contains(t, string(agora.ObjectOf(task)), "Done at last.")
	check.Is(t, task.Status.State, sdk.TaskStateCompleted)
}
