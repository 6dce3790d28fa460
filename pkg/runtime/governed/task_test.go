//go:build unix

package governed_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/project"
	"github.com/agora/agora/pkg/runtime"
	"github.com/agora/agora/pkg/runtime/governed"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/repo"
)

func TestFromSnapshotToBranch(t *testing.T) {
	t.Parallel()
	k := newTask(t, "test/old.sh", "grep -q b src/b", "test/vandal.sh", "rm src/b")
	k.Write("src/a", "a\nunsaved\n", "notes", "private\n", "docs/c", "", "x.log", "ignored\n")
	index, files, objects := check.Must(os.ReadFile(k.Path(".git/index"))), k.Files(), k.Git("count-objects")
	k.snapshot(t)

	product := k.build(t, builder("product", "src/"), "test -f notes; test ! -e docs/c; test ! -e x.log; echo feature >> src/a")
	after := builder("tests", "test/")
	after.Changes = []string{product}
	tests := k.build(t, after, "echo 'grep -q feature src/a' > test/new.sh")
	other := k.build(t, builder("other", "lib/"), "mkdir lib; echo x > lib/x")
	changes := []string{other, product, tests}
	verified := k.run(t, agora.Step{Role: agora.RoleTestRun, Changes: changes, TestChanges: []string{tests}, Cases: []agora.Case{
		{ID: "1", Test: "vandal"}, {ID: "2", Test: "old"}, {ID: "3", Test: "new", NewBehavior: true}, {ID: "4", Test: "misspelt"},
	}}, "exit 1")
	runs := verified.Runs
	check.Equal(t, "after a test that changes the checkout", runs[1].Merged.Outcome, agora.TestPassed)
	check.Equal(t, "the new test", runs[2].Merged.Outcome, agora.TestPassed)
	check.Equal(t, "its tree", runs[2].Merged.Tree, verified.Tree)
	check.Equal(t, "the new test on the base", runs[2].OnBase.Outcome, agora.TestFailed)
	check.Equal(t, "a name that selects nothing", runs[3].Merged.Outcome, agora.TestAbsent)
	check.Equal(t, "its exit code", *runs[3].Merged.ExitCode, 0)
	check.Equal(t, "the project's objects", k.Git("count-objects"), objects)

	publish := agora.Step{Role: agora.RolePublish, Changes: changes[:2], Tree: verified.Tree, Branch: "agora/t", Message: "Add the feature"}
	_, err := k.try(t, publish, "")
	check.Refused(t, err, "GAC_VERIFICATION_STALE")
	publish.Changes = changes
	published := k.run(t, publish, "")
	check.Equal(t, "a repeat", k.run(t, publish, ""), published)
	check.Equal(t, "base", [2]string{published.ProjectBranch, published.ProjectHead}, [2]string{"main", k.Head()})
	check.Equal(t, "head", published.Commit, k.Git("rev-parse", "agora/t"))
	check.Equal(t, "the branch's paths", k.Git("diff", "--name-only", "main", "agora/t"), "lib/x\nsrc/a\ntest/new.sh")
	check.Equal(t, "what the change was made on", k.Git("show", "agora/t^:src/a"), "a\nunsaved")
	check.Equal(t, "the user's index", check.Must(os.ReadFile(k.Path(".git/index"))), index)
	check.Equal(t, "the user's files", k.Files(), files)
	publish.Branch = "work"
	_, err = k.try(t, publish, "")
	check.Refused(t, err, "GAC_BRANCH_TAKEN")

	check.OK(t, os.RemoveAll(k.opts.Dir))
	k.Git("fsck", "--connectivity-only")
}

func TestAConflictNamesItsPaths(t *testing.T) {
	t.Parallel()
	k := newTask(t)
	k.snapshot(t)
	changes := []string{k.build(t, builder("1", "src/"), "echo 1 > src/a"), k.build(t, builder("2", "src/"), "echo 2 > src/a")}
	_, err := k.try(t, agora.Step{Role: agora.RoleTestRun, Changes: changes}, "")
	check.Refused(t, err, "GAC_MERGE_CONFLICT", "src/a")
}

func TestAProjectInAFolderWithDependencies(t *testing.T) {
	t.Parallel()
	k := newTask(t, "app/"+project.File, projectFile(`, "linked_folders": ["deps"], "setup": ["sh", "setup.sh"]`),
		"app/.gitignore", "deps/\n", "app/setup.sh", "mkdir out")
	k.Write("app/deps/lib", "lib\n")
	k.root, k.opts.AnyProject = k.Path("app"), true
	k.snapshot(t)
	seen := k.run(t, builder("b", "**"), `test -f deps/lib; test -d out; test ! -e .dsh; test -z "$(git status --porcelain)"; echo x > f`)
	check.Equal(t, "changed", seen.ChangedPaths, []string{"f"})
	check.Contains(t, k.run(t, builder("b", "**"), "echo x > ../src/a").Violation, "../src/a")

	k.Write("app/setup.sh", "touch generated")
	k.snapshot(t)
	_, err := k.try(t, builder("b", "**"), "")
	check.Refused(t, err, "GAC_SETUP_FAILED", "generated")
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	k := newTask(t)
	_, err := k.try(t, builder("b", "src/"), "")
	check.Refused(t, err, "GAC_SNAPSHOT_MISSING")
	_, err = k.try(t, agora.Step{Role: agora.RoleSnapshot, ProjectHash: "another"}, "")
	check.Refused(t, err, "GAC_PROJECT_CHANGED")
	_, err = k.try(t, agora.Step{Role: agora.RoleTestDesign, Route: agora.ModelRoute{Model: "m"}}, "")
	check.Refused(t, err, "GAC_ROUTE_UNSUPPORTED")

	k.snapshot(t)
	k.opts.MaxBytes = 100
	_, err = k.try(t, builder("b", "src/"), "cp run.sh src/a")
	check.Refused(t, err, "GAC_CHECKOUT_TOO_LARGE")
	_, err = k.try(t, agora.Step{Role: agora.RoleSnapshot}, "")
	check.Refused(t, err, "GAC_CHECKOUT_TOO_LARGE")

	k.opts.Dir = k.Path("out/home")
	_, err = k.try(t, agora.Step{Role: agora.RoleSnapshot}, "")
	check.Refused(t, err, "GAC_HOME_IN_PROJECT")
	check.Equal(t, "vaults in the project", k.leftIn("tasks"), 0)

	k.opts.Roots = []string{t.TempDir()}
	_, err = k.try(t, agora.Step{Role: agora.RoleSnapshot}, "")
	check.Refused(t, err, "GAC_PROJECT_NOT_ALLOWED", "--workspace")
}

func TestReadyNeedsGitAndACommit(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	check.Refused(t, governed.Ready(t.Context(), dir), "GAC_GIT_REQUIRED", "git init")
	main, _ := repo.New(t)
	check.OK(t, governed.Ready(t.Context(), main.Dir))
	main.Git("init", "--quiet", "--template=", dir)
	check.Refused(t, governed.Ready(t.Context(), dir), "GAC_GIT_REQUIRED", "no commit yet")
}

func TestTidyRemovesWhatIsOver(t *testing.T) {
	t.Parallel()
	k := newTask(t)
	k.snapshot(t)
	change := k.build(t, builder("b", "src/"), "echo x > src/a")
	tidyAfterTwoDays := func() {
		vault := check.Must(filepath.Glob(filepath.Join(k.opts.Dir, "tasks", "*")))[0]
		check.OK(t, os.Chtimes(vault, time.Time{}, time.Now().Add(-48*time.Hour)))
		check.OK(t, governed.Tidy(k.opts))
	}
	abandoned := filepath.Join(k.opts.Dir, "scratch", "1")
	check.OK(t, os.MkdirAll(filepath.Join(abandoned, "checkout"), 0o700))
	check.OK(t, os.Chmod(abandoned, 0o500))
	tidyAfterTwoDays()
	check.Equal(t, "checkouts and unfinished tasks", [2]int{k.leftIn("scratch"), k.leftIn("tasks")}, [2]int{0, 1})
	k.run(t, agora.Step{Role: agora.RolePublish, Changes: []string{change}, Branch: "t"}, "")
	tidyAfterTwoDays()
	check.Equal(t, "published tasks", k.leftIn("tasks"), 0)
}

func TestOtherKindsOfRepository(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]func(k *task){
		"Sparse":     func(k *task) { k.Git("sparse-checkout", "set", "--sparse-index", "src", ".dsh") },
		"SplitIndex": func(k *task) { k.Git("config", "core.splitIndex", "true"); k.Git("update-index", "--split-index") },
		"NestedOne":  func(k *task) { k.Git("init", "--quiet", "--template=", "nested") },
		"Shallow": func(k *task) {
			parent := k.Git("rev-parse", "HEAD^")
			k.Write(".git/shallow", k.Head()+"\n", ".git/objects/"+parent[:2]+"/"+parent[2:], "")
			k.Git("update-ref", "refs/heads/work", "HEAD")
		},
		"SHA256": func(k *task) {
			k.Write(".git", "")
			k.Git("init", "--quiet", "--template=", "--initial-branch=main", "--object-format=sha256")
			k.Commit()
		},
	} {
		t.Run(name, func(t *testing.T) {
			k := newTask(t)
			prepare(k)
			k.Write("src/b", "unsaved\n")
			inGit := check.Must(filepath.Glob(k.Path(".git/*")))
			k.snapshot(t)
			check.Equal(t, "the project's git folder", check.Must(filepath.Glob(k.Path(".git/*"))), inGit)
			change := k.build(t, builder("b", "src/"), "git log > /dev/null; test -f docs/c; grep -q unsaved src/b; echo x > src/a")
			k.run(t, agora.Step{Role: agora.RolePublish, Changes: []string{change}, Branch: "t"}, "")
			check.Equal(t, "the branch's paths", k.Git("diff", "--name-only", "main", "t"), "src/a")
		})
	}
}

// confining is an agent with a sandbox that only marks what runs in it.
type confining struct{ runtime.Func }

func (confining) Confine(_ context.Context, _ runtime.Job, argv []string) ([]string, error) {
	return append([]string{"env", "CONFINED=yes"}, argv...), nil
}

func TestCasesRunInTheSandboxWithACacheOfTheirOwn(t *testing.T) {
	t.Setenv("GOCACHE", "/outside/the/sandbox")
	k := newTask(t, project.File, projectFile(`, "setup": ["sh", "test/confined.sh"]`),
		"test/confined.sh", `test "$CONFINED" && test "${GOCACHE%/*}" = "$PWD" && touch "$GOCACHE/entry"`)
	k.snapshot(t)
	step := k.complete(agora.Step{Role: agora.RoleTestRun, Cases: []agora.Case{{ID: "1", Test: "confined"}}})
	result, err := governed.Wrap(confining{}, k.opts).Run(t.Context(), runtime.Job{Request: agora.Request{Step: step}}, quiet{})
	check.OK(t, err)
	run := result.Step.Runs[0].Merged
	check.Equal(t, "outcome and sandbox", []any{run.Outcome, run.Sandboxed}, []any{agora.TestPassed, true})
}
