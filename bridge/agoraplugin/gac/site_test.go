//go:build unix

package gac

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/project"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/dsh"
	"github.com/agora/agora/pkg/testkit/proc"
	"github.com/agora/agora/pkg/testkit/repo"
)

func TestMain(m *testing.M) { os.Exit(proc.Main(m)) }

const projectJSON = `{
  "project": {"id": "shop"},
  "authority": {"test_paths": ["test/"]},
  "verification_context": {"test_entry": "node --test", "capabilities": ["unit"], "environment_id": "node"},
  "tests": {"command": ["node", "--test", "--test-reporter=tap", "--test-name-pattern={test}"], "format": "tap"}
}`

// site is a real DSH with the plugin, installed as a user does it, and a governed repository.
type site struct {
	*dsh.Host
	web     *dsh.Web
	model   *model
	project repo.Tree
	program string
	home    config.Home
	// admin is signed in to the dashboard.
	admin testkit.Session
}

func newSite(t *testing.T) *site {
	s := &site{Host: dsh.New(t), model: &model{holds: map[agora.StepRole]string{}}, program: filepath.Join(proc.Bin(t), "agora")}
	s.home = homeOf(s.Home, "web")
	s.Model.Answer(s.model.answer)
	s.project, _ = repo.New(t, project.File, projectJSON, "package.json", `{"type": "module"}`, "src/index.js", "export {}\n", "notes.txt", "committed\n")
	s.Run(s.program, "bridge", "install", "--flavor", "gac")
	s.Run(s.program, "bridge", "install", "--flavor", "a2a-server")
	s.WritePatch("web", "- {id: session-title-llm, disabled: true}\n- {id: agora-gac, config: {model: step-model, askTimeoutMs: 60000}}\n"+
		"- {id: a2a-server, config: {port: 0, authToken: caller}}\n")
	s.boot(t)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log("DSH's standard error:\n", s.web.Stderr)
		}
	})
	proc.NewMachine(t).AddUser(agora.RoleAdmin, "--db", s.home.Path("store.db"))
	s.admin = testkit.SignIn(t, s.running(t).URL, agora.RoleAdmin)
	return s
}

func (s *site) boot(t *testing.T) {
	s.web = s.Web()
	s.running(t)
}

func (s *site) running(t *testing.T) (running config.Running) {
	t.Helper()
	check.Eventually(t, "the plugin's store runs", func() bool {
		running, _ = s.home.Running()
		return running.URL != ""
	})
	return running
}

// killProgram is kill -9 of the plugin's program, which DSH then starts again.
func (s *site) killProgram(t *testing.T) {
	t.Helper()
	before := s.running(t)
	check.OK(t, syscall.Kill(before.PID, syscall.SIGKILL))
	check.Eventually(t, "the program is started again", func() bool { return s.running(t).PID != before.PID })
	if now := s.running(t).URL; now != before.URL {
		t.Fatalf("the dashboard moved from %s to %s", before.URL, now)
	}
}

// mainAgent is a user's session.
type mainAgent struct {
	dsh.Session
	*site
	t *testing.T
}

func (s *site) open(t *testing.T, dir string) mainAgent {
	id := s.web.Call(t, "session.create", object{"cwd": dir, "agentPreset": "standard"}).Get("sessionId").Str
	return mainAgent{s.web.Session(id), s, t}
}

// try returns the result of each call, all made in one turn.
func (a mainAgent) try(calls ...dsh.Reply) []dsh.ToolResult {
	a.t.Helper()
	return a.Prompt(a.t, order(calls...)).Results
}

// do returns the text of the last call. All must succeed.
func (a mainAgent) do(calls ...dsh.Reply) string {
	a.t.Helper()
	return a.finish(a.Send(a.t, order(calls...)))
}

func (a mainAgent) finish(turn string) (text string) {
	a.t.Helper()
	for _, result := range a.Await(a.t, turn).Results {
		if text = result.Text; result.IsError {
			a.t.Fatal(text)
		}
	}
	return text
}

// agree makes the calls, and agrees in the dialog that they raise, whose text it returns.
func (a mainAgent) agree(calls ...dsh.Reply) string {
	a.t.Helper()
	turn := a.Send(a.t, order(calls...))
	dialog := a.Dialog(a.t)
	dialog.Choose(a.t, agreeLabel)
	a.finish(turn)
	return strings.ReplaceAll(dialog.Question.Get("detail").Str, `\`, "")
}

// slash returns the text of a command that must succeed.
func (a mainAgent) slash(line string) string {
	a.t.Helper()
	kind, text := a.Command(a.t, line)
	if kind != "success" {
		a.t.Fatalf("%s: %s", line, text)
	}
	return text
}

// told returns the plugin's notices that hold text.
func (a mainAgent) told(text string) (notices []string) {
	for _, event := range a.History(a.t) {
		said := event.Get("data.content.0.text").Str
		if event.Get("type").Str == "user/message" && event.Get("data.source.plugin").Str == rowID && strings.Contains(said, text) {
			notices = append(notices, said)
		}
	}
	return notices
}

func (a mainAgent) awaitTold(times int, text string) {
	a.t.Helper()
	check.Eventually(a.t, "the session is told: "+text, func() bool { return len(a.told(text)) >= times })
}

// awaitDue waits for the task's next decision, which must be of this kind.
func (a mainAgent) awaitDue(name, kind string) (task agora.GovernedTask) {
	a.t.Helper()
	for task = a.task(name); task.Status == agora.GovernedRunning; {
		version := task.Version
		if task = check.Must(a.admin.GovernedGet(a.t.Context(), agora.GovernedGetParams{ID: task.ID, AfterVersion: version, WaitMS: waitMS})); task.Version == version {
			break
		}
	}
	if task.Due == nil || task.Due.Kind != kind {
		a.t.Fatalf("want the decision %s, but the task is %s", kind, agora.ObjectOf(task))
	}
	return task
}

func (a mainAgent) task(name string) agora.GovernedTask {
	a.t.Helper()
	for _, task := range check.Must(a.admin.GovernedList(a.t.Context(), agora.GovernedListParams{SessionID: a.ID})).Tasks {
		if task.Name == name {
			return check.Must(a.admin.GovernedGet(a.t.Context(), agora.GovernedGetParams{ID: task.ID}))
		}
	}
	a.t.Fatalf("there is no task %s", name)
	return agora.GovernedTask{}
}

func projectCall(verb string) dsh.Reply { return dsh.Call(action.GacProject, object{"action": verb}) }

func taskCall(verb, name string, args object) dsh.Reply {
	args["action"], args["task_id"] = verb, name
	return dsh.Call(action.GacTask, args)
}

func assess(impacts []agora.Ground, paths ...string) dsh.Reply {
	return dsh.Call(action.GacProject, object{"action": "assess", "assessment": agora.Assessment{
		ChangeKind: "behavior", BehaviorSummary: "Change how prices are worked out", TargetPaths: paths, CoreImpacts: impacts,
	}})
}

var coreImpact = []agora.Ground{{Kind: "public_contract", Basis: "Every price goes through it"}}
