//go:build unix

package guard_test

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/project"
	"github.com/agora/agora/pkg/runtime"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/dsh"
)

func (s *site) checkout(t *testing.T) string {
	dir := filepath.Join(s.Home, checkoutsDir, t.Name())
	check.OK(t, os.MkdirAll(dir, 0o700))
	return dir
}

// runStep returns the last request that the step's model got.
func (s *site) runStep(t *testing.T, dir string, step agora.Step, attempts ...attempt) dsh.Request {
	t.Helper()
	step.TaskID, step.ID, step.Root = "gac-1", "first", newProject(t).Dir
	step.ProjectHash = check.Must(project.Load(step.Root)).Hash
	job := runtime.Job{DispatchID: "d-1", Attempt: 2, Dir: dir, Request: agora.Request{Prompt: script(attempts...), Step: &step}}
	result := run[runtime.Result](t, s.web.NewSession(t), "step", job)
	return s.shown(t, result.SessionID, attempts...)
}

func (s *site) holdsBuilder(t *testing.T) {
	dir := s.checkout(t)
	// The daemon holds a pipe open for as long as it lives.
	check.OK(t, syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600))
	pipe := check.Must(syscall.Open(filepath.Join(dir, "pipe"), syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0))
	defer syscall.Close(pipe)

	builder := agora.Step{Role: agora.RoleBuilder, WriteScope: []string{"src/"}, Tools: agora.Toolset{Read: true, Shell: true}}
	last := s.runStep(t, dir, builder,
		write("lib/b.txt", `Allowed scope: ["src/"]. Task gac-1, step first, attempt 2, dispatch d-1.`),
		write("src/a.txt", created),
		attempt{dsh.Escalate("true"), "GAC_SANDBOX_ESCAPE_DENIED"},
		attempt{delegate().call, "Error"},
		attempt{dsh.Bash("set -m; exec 3>pipe; sleep 600 >/dev/null 2>&1 & echo started"), "started"},
	)
	for _, tool := range []string{"subagent", "workflow", "gac_project", "gac_expert", "stranger", "ask_user_question"} {
		if slices.Contains(last.Tools, tool) {
			t.Errorf("a builder was offered %s", tool)
		}
	}
	if last.Saw("agora-evidence") {
		t.Error("a step was asked for an evidence block")
	}
	if _, err := syscall.Read(pipe, make([]byte, 1)); err != nil {
		t.Errorf("a background process outlived the step: %v", err)
	}
	s.turn(t, s.session(t, dir, "standard"), write("src/late.txt", "GAC_SESSION_UNBOUND"))
	s.turn(t, s.web.Session(last.SessionID), write("src/late.txt", "GAC_SESSION_UNBOUND"))
	absent(t, dir, "lib/b.txt", "src/late.txt")
}

func (s *site) letsBuilderCompile(t *testing.T) {
	if len(run[[]string](t, s.web.NewSession(t), "confine", []string{"true"})) == 0 {
		t.Skip("DSH has no sandbox on this machine")
	}
	dir := s.checkout(t)
	setting := fmt.Sprintf("GOCACHE=%q", filepath.Join(dir, ".agora-cache"))
	build := fmt.Sprintf("echo 'package a' > a.go; %s %q build a.go && echo compiled", setting, check.Must(exec.LookPath("go")))
	builder := agora.Step{Role: agora.RoleBuilder, WriteScope: []string{"a.go"}, Tools: agora.Toolset{Read: true, Shell: true}}
	if !s.runStep(t, dir, builder, attempt{dsh.Bash(build), "compiled"}).Saw(setting) {
		t.Errorf("the builder was not told to set %s", setting)
	}
	check.Must(os.Stat(filepath.Join(dir, ".agora-cache", "CACHEDIR.TAG")))
}

func (s *site) blindsPlanner(t *testing.T) {
	planner := agora.Step{
		Role: agora.RoleVerificationDesign, Tools: agora.Toolset{Expert: true},
		Route: agora.ModelRoute{Model: "planner", ReasoningEffort: "max", MaxTokens: 4321},
	}
	last := s.runStep(t, s.checkout(t), planner, attempt{dsh.Bash("ls"), "Error"}, attempt{dsh.Call("gac_expert", struct{}{}), "done"})
	if slices.Sort(last.Tools); !slices.Equal(last.Tools, []string{"gac_expert", "todo_write"}) {
		t.Errorf("a blind role was offered %q", last.Tools)
	}
	if route := last.Body.Get("[model,reasoning_effort,max_tokens]").Raw; route != `["planner","max",4321]` {
		t.Errorf("the route was %s", route)
	}
}

func (s *site) confinesCommand(t *testing.T) {
	// The sandbox leaves the temporary folder writable, and this tree may be in it.
	outside := filepath.Join("/var/tmp", "agora-test-"+rand.Text())
	check.OK(t, os.Mkdir(outside, 0o700))
	defer os.RemoveAll(outside)
	argv := run[[]string](t, s.web.NewSession(t), "confine", []string{"touch", "inside.txt", filepath.Join(outside, "escaped.txt")})
	if len(argv) == 0 {
		t.Skip("DSH has no sandbox on this machine")
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = s.Dir
	out, _ := cmd.CombinedOutput()
	if _, err := os.Stat(filepath.Join(s.Dir, "inside.txt")); err != nil {
		t.Errorf("%q could not write in its folder: %s", argv, out)
	}
	absent(t, outside, "escaped.txt")
}
