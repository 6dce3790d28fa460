//go:build unix

package dsh

import (
	"bytes"
	"context"
	"crypto/rand"
	"io"
	"net/http"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/proc"
)

// Web is a running web profile. Kill is kill -9 of DSH and its plugins' programs.
type Web struct {
	*proc.Process
	URL string

	dir string
}

// Call calls a method of the web API that must succeed, and returns its value.
func (w *Web) Call(t testing.TB, method string, payload any) gjson.Result {
	t.Helper()
	return w.call(t, rand.Text(), method, payload)
}

func (w *Web) call(t testing.TB, id, method string, payload any) gjson.Result {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), check.Patience)
	defer cancel()
	body := agora.ObjectOf(object{"type": "client-request", "rpcId": id, "method": method, "payload": payload})
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.URL+"/api/"+method, bytes.NewReader(body))
	check.OK(t, err)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	check.OK(t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil || !gjson.GetBytes(answer, "result.ok").Bool() {
		t.Fatalf("%s answered %s: %.2000s (%v)", method, response.Status, answer, err)
	}
	return gjson.GetBytes(answer, "result.value")
}

// SkipWelcome marks DSH's first-run notice as read. Call it before opening a page:
// the notice comes late, or not at all once there is a session, and it takes the
// keyboard until its dismissal has been saved.
func (w *Web) SkipWelcome(t testing.TB) {
	t.Helper()
	w.Call(t, "settings.update", object{"ns": "ui-onboarding", "patch": object{"welcomeNoticeVersion": "2026-08-13.1"}})
}

// Session is a conversation, as the web page drives it.
type Session struct {
	ID string

	web *Web
}

// NewSession creates a session with the standard preset, in the host's Dir.
func (w *Web) NewSession(t testing.TB) Session {
	t.Helper()
	return w.Session(w.Call(t, "session.create", object{"cwd": w.dir, "agentPreset": "standard"}).Get("sessionId").Str)
}

// Session returns a session that exists already, whoever created it.
func (w *Web) Session(id string) Session { return Session{ID: id, web: w} }

// Command runs a slash command, such as "/agora status". Its kind is "success"
// or "error", or empty if there is no such command.
func (s Session) Command(t testing.TB, line string) (kind, text string) {
	t.Helper()
	result := s.web.Call(t, "commands/execute", object{"args": object{"agentId": s.ID, "line": line, "images": []any{}}}).Get("result")
	return result.Get("kind").Str, result.Get("text").Str
}

// History returns the session's events, each {type, seq, time, data}.
func (s Session) History(t testing.TB) []gjson.Result {
	t.Helper()
	return s.web.Call(t, "session.history", object{"sessionId": s.ID, "maxMessages": 1000}).Get("events.#.event").Array()
}

// Cancel stops the turn that is running.
func (s Session) Cancel(t testing.TB) {
	t.Helper()
	s.web.Call(t, "session.cancel", object{"sessionId": s.ID})
}

// Prompt sends a message and waits for the end of its turn.
func (s Session) Prompt(t testing.TB, text string) Turn {
	t.Helper()
	return s.Await(t, s.Send(t, text))
}

// Send queues a message, and returns an id for [Session.Await].
func (s Session) Send(t testing.TB, text string) (id string) {
	t.Helper()
	id = rand.Text()
	s.web.call(t, id, "session.prompt", object{"sessionId": s.ID, "mode": "queue", "content": []object{{"type": "text", "text": text}}})
	return id
}

// Await waits for the end of the turn that a message started.
func (s Session) Await(t testing.TB, id string) (turn Turn) {
	t.Helper()
	check.Eventually(t, "the turn in session "+s.ID+" ends", func() bool {
		turn = turnOf(s.History(t), id)
		return turn.Reason != ""
	})
	return turn
}

// Turn is what followed one message.
type Turn struct {
	// Reason is "completed", "aborted", "error" and so on.
	Reason string
	// Text is all that the assistant said.
	Text    string
	Results []ToolResult
	Events  []gjson.Result
}

// ToolResult is what the model was shown after a call.
type ToolResult struct {
	Text    string
	IsError bool
}

func turnOf(history []gjson.Result, id string) (turn Turn) {
	for _, event := range history {
		kind, data := event.Get("type").Str, event.Get("data")
		if turn.Events == nil && (kind != "user/message" || data.Get("source.rpcId").Str != id) {
			continue
		}
		turn.Events = append(turn.Events, event)
		switch kind {
		case "assistant/message":
			turn.Text += textOf(data.Get("message.content"))
		case "tool/result":
			block := data.Get("message.content.0")
			turn.Results = append(turn.Results, ToolResult{textOf(block.Get("content")), block.Get("isError").Bool()})
		case "turn/end":
			turn.Reason = data.Get("reason.kind").Str
			return turn
		}
	}
	return turn
}
