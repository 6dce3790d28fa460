//go:build unix

package guard_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agora/agora/bridge"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/project"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/dsh"
	"github.com/agora/agora/pkg/testkit/repo"
)

const projectFile = `{"project": {"id": "shop"}, "authority": {
	"coordinator_write": "protected", "protected_paths": ["core/"],
	"tools": {"idle_read": "read", "idle_write": "write", "idle_shell": "shell"}}}`

// site is a real DSH with the test plugin.
type site struct {
	*dsh.Host
	web *dsh.Web
}

func startSite(t testing.TB) *site {
	s, folder := &site{Host: dsh.New(t)}, filepath.Join(t.TempDir(), "plugin")
	check.OK(t, testPlugin().Generate(folder, bridge.Program{Path: check.Must(os.Executable()), Args: []string{"serve"}}))
	s.AddPlugin("web", folder)
	s.web = s.Web()
	return s
}

func newProject(t testing.TB) repo.Tree {
	tree, _ := repo.New(t, project.File, projectFile, "src/a.txt", "a", "lib/b.txt", "b")
	return tree
}

func (s *site) session(t testing.TB, dir, preset string) dsh.Session {
	return s.web.Session(s.web.Call(t, "session.create", map[string]string{"cwd": dir, "agentPreset": preset}).Get("sessionId").Str)
}

// run calls one of the test plugin's commands.
func run[Out any](t testing.TB, session dsh.Session, name string, in any) (out Out) {
	t.Helper()
	kind, text := session.Command(t, "/"+name+" "+string(agora.ObjectOf(in)))
	if kind != "success" {
		t.Fatalf("/%s: %s", name, text)
	}
	check.OK(t, agora.DecodeJSON([]byte(text), &out))
	return out
}

func operationOf(t testing.TB, session dsh.Session) agora.Operation {
	t.Helper()
	return run[agora.Operation](t, session, "operation", struct{}{})
}

// attempt is a call, and a part of what the model must be shown after it.
type attempt struct {
	call dsh.Reply
	want string
}

const created = "Created file"

func script(attempts ...attempt) string {
	var replies []dsh.Reply
	for _, a := range attempts {
		replies = append(replies, a.call)
	}
	return dsh.Script(append(replies, dsh.Say("done"), dsh.Say("noted"))...)
}

// shown checks the latest results that the model was given in a session, and returns that request.
func (s *site) shown(t testing.TB, sessionID string, attempts ...attempt) (last dsh.Request) {
	t.Helper()
	for _, request := range s.Model.Requests() {
		if request.SessionID == sessionID && len(request.Messages) > len(last.Messages) {
			last = request
		}
	}
	results := last.Texts("tool")
	if len(results) < len(attempts) {
		t.Fatalf("%d calls had the results %q", len(attempts), results)
	}
	for i, got := range results[len(results)-len(attempts):] {
		if !strings.Contains(got, attempts[i].want) {
			t.Errorf("%.200v gave %q, want %q", attempts[i].call.Calls, got, attempts[i].want)
		}
	}
	return last
}

func (s *site) turn(t testing.TB, session dsh.Session, attempts ...attempt) dsh.Request {
	t.Helper()
	if turn := session.Prompt(t, script(attempts...)); turn.Reason != "completed" {
		t.Fatalf("the turn ended as %s: %+v", turn.Reason, turn.Results)
	}
	return s.shown(t, session.ID, attempts...)
}

func write(path, want string) attempt {
	return attempt{dsh.Call("write", map[string]string{"file_path": path, "content": "new"}), want}
}

func assess(paths ...string) attempt {
	return attempt{dsh.Call("gac_project", agora.Assessment{ChangeKind: "behavior", BehaviorSummary: "A change", TargetPaths: paths}), "active_direct"}
}

// delegate waits for a subagent that makes these attempts.
func delegate(attempts ...attempt) attempt {
	return attempt{dsh.Call("subagent", map[string]any{"description": "Help", "prompt": script(attempts...), "run_in_background": false}), "done"}
}

func absent(t *testing.T, dir string, names ...string) {
	t.Helper()
	for _, name := range names {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			t.Errorf("%s was written", name)
		}
	}
}
