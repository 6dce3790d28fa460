//go:build unix

package guard_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/project"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/dsh"
)

const (
	outOfScope = "GAC_WRITE_SCOPE_DENIED"
	witnessed  = "changed outside the assessed paths"
)

func TestOnDSH(t *testing.T) {
	s := startSite(t)
	t.Run("StopsWritesOutOfScope", s.stopsWritesOutOfScope)
	t.Run("FollowsSubagentsAndCode", s.followsSubagentsAndCode)
	t.Run("WitnessesTheShell", s.witnessesTheShell)
	t.Run("RetakesTheLeaseAndSpendsAnExemption", s.retakesLeaseAndSpendsExemption)
	t.Run("BlocksWritesUnderAnInvalidFile", s.blocksUnderInvalidFile)
	t.Run("HoldsABuilderToItsStep", s.holdsBuilder)
	t.Run("LetsABuilderCompile", s.letsBuilderCompile)
	t.Run("BlindsAPlanner", s.blindsPlanner)
	t.Run("ConfinesACommand", s.confinesCommand)
	t.Run("DeniesWritesWhileGoIsDown", s.deniesWhileDown)
}

func (s *site) stopsWritesOutOfScope(t *testing.T) {
	tree := newProject(t)
	check.OK(t, os.Symlink("../lib", tree.Path("src/link")))
	big := agora.Assessment{
		ChangeKind: "behavior", BehaviorSummary: "A large change", TargetPaths: []string{"src/"},
		ComplexityReasons: []agora.Ground{{Kind: "cross_module", Basis: "It spans two"}},
	}
	last := s.turn(t, s.session(t, tree.Dir, "standard"),
		write("src/early.txt", "GAC_ASSESSMENT_REQUIRED"),
		assess("src/"),
		write("src/new.txt", created),
		write("lib/tool.txt", `Allowed scope: ["src/"]`),
		write("src/link/linked.txt", outOfScope),
		write(".dsh/gac/other.json", outOfScope),
		attempt{dsh.Call("stranger", struct{}{}), "GAC_UNGUARDABLE_WRITE_DENIED"},
		attempt{dsh.Call("gac_project", big), "upgrade_pending"},
		write("src/pending.txt", "GAC_UPGRADE_PENDING"),
		attempt{dsh.Bash("touch src/pending.txt"), "GAC_UPGRADE_PENDING"},
	)
	absent(t, tree.Dir, "src/early.txt", "lib/tool.txt", "lib/linked.txt", ".dsh/gac/other.json", "src/pending.txt")
	if last.Saw(witnessed) {
		t.Error("a write was set against an assessment that came after it")
	}
}

func (s *site) followsSubagentsAndCode(t *testing.T) {
	tree := newProject(t)
	s.turn(t, s.session(t, tree.Dir, "standard"), assess("src/"),
		delegate(write("lib/child.txt", ""), assess("lib/"), delegate(write("lib/grandchild.txt", ""), write("src/grandchild.txt", ""))))
	if tree.Files()["src/grandchild.txt"] != "new" {
		t.Error("the grandchild could not write within the scope")
	}
	s.Model.LastRequest(t, "GAC_OPERATION_ROOT_REQUIRED")

	code := `await tools.write({file_path: 'lib/code.txt', content: 'new'})`
	s.turn(t, s.session(t, tree.Dir, "code"), attempt{dsh.Call("run_code", map[string]string{"code": code, "description": "Write"}), "GAC_ASSESSMENT_REQUIRED"})
	absent(t, tree.Dir, "lib/child.txt", "lib/grandchild.txt", "lib/code.txt")
}

func (s *site) witnessesTheShell(t *testing.T) {
	tree := newProject(t)
	tree.Write("notes.txt", "the user's own, from before")
	session, index := s.session(t, tree.Dir, "standard"), check.Must(os.ReadFile(tree.Path(".git/index")))
	last := s.turn(t, session, assess("src/", "core"), attempt{dsh.Bash("echo x | tee src/a.txt lib/shell.txt core; rm lib/b.txt; echo ran"), "ran"})
	if !last.Saw(witnessed) || !last.Saw("lib/shell.txt") {
		t.Errorf("the agent was told %q", last.Texts("user"))
	}
	if w := operationOf(t, session).Witness; w == nil || !slices.Equal(w.OutOfScope, []string{"lib/b.txt", "lib/shell.txt"}) || !slices.Equal(w.InScope, []string{"core", "src/a.txt"}) {
		t.Errorf("the store has %+v", w)
	}
	if !bytes.Equal(index, check.Must(os.ReadFile(tree.Path(".git/index")))) {
		t.Error("the user's index was changed")
	}

	skipper := s.session(t, tree.Dir, "standard")
	commit := "echo x > lib/hidden.txt; git add -A; git -c user.name=a -c user.email=a@example.com commit -qm all && echo ran"
	s.turn(t, skipper, attempt{dsh.Bash(commit), "ran"})
	if w := operationOf(t, skipper).Witness; w == nil || !slices.Equal(w.OutOfScope, []string{"lib/hidden.txt"}) {
		t.Errorf("with no assessment, and all committed, the store has %+v", w)
	}
}

func (s *site) retakesLeaseAndSpendsExemption(t *testing.T) {
	tree := newProject(t)
	first, second := s.session(t, tree.Dir, "standard"), s.session(t, tree.Dir, "standard")
	s.turn(t, first, write("core/c.txt", "GAC_COORDINATOR_WRITE_DENIED"), assess("src/", "core/"), write("core/assessed.txt", created))
	run[agora.Operation](t, first, "release", operationOf(t, first).ID)
	s.turn(t, second, assess("src/a.txt"))
	s.turn(t, first, write("src/new.txt", operationOf(t, second).ID))

	run[agora.Operation](t, second, "release", operationOf(t, second).ID)
	third := s.session(t, tree.Dir, "standard")
	run[agora.Consent](t, third, "exempt", "core/c.txt")
	if s.turn(t, third, write("core/c.txt", created), write("core/c.txt", "GAC_COORDINATOR_WRITE_DENIED")).Saw(witnessed) {
		t.Error("an exempt write was reported")
	}
	last := s.turn(t, first, write("src/new.txt", created))
	if operationOf(t, first).Lease == nil || last.Saw(witnessed) {
		t.Errorf("the lease was not taken again, or an allowed write was reported: %q", last.Texts("user"))
	}
}

func (s *site) blocksUnderInvalidFile(t *testing.T) {
	tree := newProject(t)
	s.turn(t, s.session(t, tree.Dir, "standard"), assess("src/"),
		attempt{dsh.Bash("echo '{}' > " + project.File), ""},
		write("src/new.txt", "project.id must be"),
		attempt{dsh.Call("read", map[string]string{"file_path": "src/a.txt"}), "1: a"},
	)
	if !s.Model.LastRequest(t, witnessed).Saw(`"` + project.File + `"`) {
		t.Error("the change to the project file was not reported")
	}
}

func (s *site) deniesWhileDown(t *testing.T) {
	tree := newProject(t)
	governed, free := s.session(t, tree.Dir, "standard"), s.session(t, s.Dir, "standard")
	s.turn(t, governed, assess("src/"))
	check.OK(t, os.WriteFile(filepath.Join(s.Home, downFile), nil, 0o600))
	check.OK(t, syscall.Kill(run[int](t, free, "pid", struct{}{}), syscall.SIGKILL))

	const unchecked = "the guard gac could not check this call"
	read := dsh.Call("read", map[string]string{"file_path": tree.Path("src/a.txt")})
	s.turn(t, governed, write("src/new.txt", unchecked), attempt{dsh.Bash("touch src/new.txt"), unchecked}, attempt{read, "1: a"})
	absent(t, tree.Dir, "src/new.txt")
	s.turn(t, s.session(t, s.checkout(t), "standard"), attempt{read, unchecked})
	s.turn(t, free, write("free.txt", created), attempt{dsh.Bash("echo ran"), "ran"})
}
