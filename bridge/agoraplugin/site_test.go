//go:build unix

package agoraplugin_test

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/dsh"
	"github.com/agora/agora/pkg/testkit/proc"
)

func TestMain(m *testing.M) { os.Exit(proc.Main(m)) }

type object = map[string]any

// site is a real DSH with the plugin and testdata/chat installed.
type site struct {
	*dsh.Host
	web     *dsh.Web
	console dsh.Session // where commands are typed
}

func newSite(t *testing.T, env ...string) *site {
	s := &site{Host: dsh.New(t)}
	s.Setenv(env...)
	chat, err := filepath.Abs("testdata/chat")
	check.OK(t, err)
	s.Run(filepath.Join(proc.Bin(t), "agora"), "bridge", "install", "--profile", "web")
	s.AddPlugin("web", chat)
	return s
}

// configure replaces the plugin's row, and adds others. JSON is YAML.
func (s *site) configure(config object, others ...object) {
	rows, _ := agora.EncodeJSON(append(others, object{"id": "agora", "config": config}))
	s.WritePatch("web", string(rows))
}

func (s *site) boot(t *testing.T) {
	s.web = s.Web()
	s.console = s.web.NewSession(t)
}

// typed runs a slash command that must be of this kind.
func (s *site) typed(t *testing.T, kind, line string) string {
	t.Helper()
	got, text := s.console.Command(t, line)
	if got != kind {
		t.Fatalf("%.60s is of kind %q, want %q:\n%s", line, got, kind, text)
	}
	return text
}

func (s *site) chat(t *testing.T, line string) gjson.Result {
	t.Helper()
	return gjson.Parse(s.typed(t, "success", "/chat "+line))
}

// request sends a body to the Host API, with headers as "Name: value".
func (s *site) request(t *testing.T, method, name, body string, headers ...string) (int, gjson.Result) {
	t.Helper()
	r, err := http.NewRequestWithContext(t.Context(), method, s.web.URL+"/dsh-agora/api/"+name, strings.NewReader(body))
	check.OK(t, err)
	r.Header.Set("Content-Type", "application/json")
	for _, header := range headers {
		key, value, _ := strings.Cut(header, ": ")
		r.Header.Set(key, value)
	}
	r.Host = r.Header.Get("Host")
	response, err := (&http.Client{Timeout: proc.Patience}).Do(r)
	check.OK(t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	check.OK(t, err)
	return response.StatusCode, gjson.ParseBytes(data)
}

// post returns the value of a call of the Host API that must succeed.
func (s *site) post(t *testing.T, name string, body object) gjson.Result {
	t.Helper()
	status, reply := s.request(t, http.MethodPost, name, string(agora.ObjectOf(body)))
	if status != http.StatusOK || !reply.Get("ok").Bool() {
		t.Fatalf("%s: %d %s", name, status, reply)
	}
	return reply.Get("value")
}

// awaitSnapshot waits until the text at a path of the snapshot's envelope holds want.
func (s *site) awaitSnapshot(t *testing.T, path, want string) {
	t.Helper()
	touched := time.Now()
	eventually(t, path+" holds "+want, func() (bool, any) {
		if time.Since(touched) > time.Second { // DSH may have missed a save of the row
			s.TouchPatch("web")
			touched = time.Now()
		}
		_, reply := s.request(t, http.MethodPost, "snapshot", "")
		return strings.Contains(reply.Get(path).String(), want), reply
	})
}

// useTool has the model call agora_task in a session, and returns what it was shown.
func useTool(t *testing.T, session dsh.Session, args object) dsh.ToolResult {
	t.Helper()
	turn := session.Prompt(t, dsh.Script(dsh.Call("agora_task", args), dsh.Say("done")))
	if len(turn.Results) != 1 {
		t.Fatalf("the turn ended as %s with the results %+v", turn.Reason, turn.Results)
	}
	return turn.Results[0]
}

// eventually is [check.Eventually], and shows what look saw last if it gives up.
func eventually(t *testing.T, what string, look func() (holds bool, seen any)) {
	t.Helper()
	var holds bool
	var seen any
	defer func() {
		if !holds {
			t.Log("last seen:", seen)
		}
	}()
	check.Eventually(t, what, func() bool { holds, seen = look(); return holds })
}

// picks compares the JSON at a gjson path.
func picks(t *testing.T, value gjson.Result, path, want string) {
	t.Helper()
	if got := value.Get(path).Raw; got != want {
		t.Errorf("%s = %s, want %s, in %.3000s", path, got, want, value)
	}
}

func dispatchIn(t *testing.T, text string) string {
	t.Helper()
	id := regexp.MustCompile(`dispatch-[0-9a-f-]{36}`).FindString(text)
	if id == "" {
		t.Fatalf("no dispatch id in:\n%s", text)
	}
	return id
}
