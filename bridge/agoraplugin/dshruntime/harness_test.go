//go:build unix

package dshruntime_test

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/agora/agora/bridge"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/runtime"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/dsh"
	"github.com/agora/agora/pkg/testkit/proc"
)

// site is a real DSH with the test plugin and testdata/later.
type site struct {
	*dsh.Host
	web     *dsh.Web
	console dsh.Session // where commands are typed
}

func generate(t testing.TB) (folder string) {
	folder = filepath.Join(t.TempDir(), "plugin")
	self, err := os.Executable()
	check.OK(t, cmp.Or(err, testPlugin().Generate(folder, bridge.Program{Path: self, Args: []string{"serve"}})))
	return folder
}

func startSite(t testing.TB) *site {
	s := &site{Host: dsh.New(t)}
	later, err := filepath.Abs("testdata/later")
	check.OK(t, err)
	s.Run("dsh", "plugin", "--profile", "web", "add", generate(t), later)
	s.boot(t)
	return s
}

func (s *site) boot(t testing.TB) {
	s.web = s.Web()
	s.console = s.web.NewSession(t)
}

func (s *site) command(t testing.TB, line string) string {
	t.Helper()
	kind, text := s.console.Command(t, line)
	if kind != "success" {
		t.Fatalf("%.40s: %s %s", line, kind, text)
	}
	return text
}

// status is "idle" or "running", or empty for a session that is not loaded.
func (s *site) status(t testing.TB, id string) string {
	t.Helper()
	return gjson.Get(s.command(t, "/loaded"), id).Str
}

func (s *site) awaitUnloaded(t testing.TB, id string) {
	t.Helper()
	check.Eventually(t, "session "+id+" is unloaded", func() bool { return s.status(t, id) == "" })
}

func (s *site) awaitNewProgram(t testing.TB, oldPID string) {
	t.Helper()
	check.Eventually(t, "the plugin's program runs again", func() bool {
		kind, pid := s.console.Command(t, "/pid")
		return kind == "success" && pid != oldPID
	})
}

func job(prompt string, replies ...dsh.Reply) order {
	return order{Job: runtime.Job{DispatchID: rand.Text(), Attempt: 1, Request: agora.Request{Prompt: prompt + " " + dsh.Script(replies...)}}}
}

func (o order) in(sessionID string) order {
	o.Job.SessionID, o.Job.ContextID = sessionID, "chat"
	return o
}

// run is a job that was started.
type run struct {
	runtime.Result
	failure string
	events  []agora.Event

	t     testing.TB
	site  *site
	id    string
	lines *bufio.Reader
}

func (s *site) start(t testing.TB, o order) *run {
	t.Helper()
	client := http.Client{Timeout: proc.Patience}
	response, err := client.Post(s.web.URL+"/run", "application/json", bytes.NewReader(agora.ObjectOf(o)))
	check.OK(t, err)
	t.Cleanup(func() { response.Body.Close() })
	return &run{t: t, site: s, id: o.Job.DispatchID, lines: bufio.NewReader(response.Body)}
}

// next reads one line, and reports whether it was an event.
func (r *run) next() bool {
	r.t.Helper()
	var l line
	data, err := r.lines.ReadBytes('\n')
	if err = cmp.Or(err, agora.DecodeJSON(data, &l)); err != nil {
		r.t.Fatalf("after %q came %q: %v", r.outline(), data, err)
	}
	if l.Event == nil {
		r.Result, r.failure = *l.Result, l.Error
		return false
	}
	r.events = append(r.events, *l.Event)
	if p := l.Event.Progress; p != nil && p.Phase == "session_ready" {
		r.SessionID = gjson.GetBytes(p.Details, "session_id").Str
	}
	return true
}

// until reads up to the event that [run.outline] shows as label.
func (r *run) until(label string) *run {
	r.t.Helper()
	for r.next() {
		if labelOf(r.events[len(r.events)-1]) == label {
			return r
		}
	}
	r.t.Fatalf("the run ended without %q: %q, %s", label, r.outline(), r.failure)
	return nil
}

func (r *run) completes() *run {
	r.t.Helper()
	return r.fails("")
}

func (r *run) fails(reason string) *run {
	r.t.Helper()
	for more := true; more; {
		more = r.next()
	}
	if !strings.Contains(r.failure, reason) || reason == "" && r.failure != "" {
		r.t.Fatalf("the run failed with %q, want %q; events: %q", r.failure, reason, r.outline())
	}
	return r
}

func (r *run) cancel() *run {
	r.t.Helper()
	r.site.command(r.t, "/cancel-job "+r.id)
	return r.fails("context canceled")
}

func (r *run) outline() (labels []string) {
	for _, e := range r.events {
		labels = append(labels, labelOf(e))
	}
	return labels
}

func labelOf(e agora.Event) string {
	switch e.Type {
	case agora.EventProgress:
		return fmt.Sprint(e.Progress.Phase, " ", *e.Progress.Percent)
	case agora.EventText, agora.EventThinking:
		return string(e.Type) + " " + e.Text
	}
	return strings.TrimSpace(string(e.Type) + " " + e.Tool + e.Reason)
}

func (r *run) all(kind agora.EventType) (events []agora.Event) {
	for _, e := range r.events {
		if e.Type == kind {
			events = append(events, e)
		}
	}
	return events
}

// cost shows input, output and total tokens, and tool calls.
func (r *run) cost() string {
	return gjson.GetBytes(agora.ObjectOf(r.Usage), "[input_tokens,output_tokens,total_tokens,tool_calls]").Raw
}

func held(gate *dsh.Gate, text ...string) dsh.Reply {
	return dsh.Reply{Text: text, Hold: gate.Name, Rest: []string{"released"}}
}

func costing(reply dsh.Reply, input, output int) dsh.Reply {
	reply.Usage = &dsh.Usage{Input: input, Output: output, Cached: input / 2}
	return reply
}

func delegate(replies ...dsh.Reply) dsh.Reply {
	return dsh.Call("subagent", map[string]string{"description": "Help out", "prompt": dsh.Script(replies...)})
}
