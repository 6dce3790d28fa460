//go:build unix

package governed_test

import (
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/runtime/proctree/treetest"
	"github.com/agora/agora/pkg/testkit/check"
)

func TestNothingOutOfScopeIsKept(t *testing.T) {
	t.Parallel()
	k := newTask(t, ".gitattributes", "*.bin filter=lfs\n")
	k.Git("update-index", "--add", "--cacheinfo", "160000,"+k.Head()+",module")
	k.snapshot(t)
	for name, c := range map[string]struct{ script, want string }{
		"Edit":               {"echo x > docs/c", "docs/c"},
		"NewFile":            {"mkdir -p new/deep; echo x > new/deep/f", "new/deep/f"},
		"Deletion":           {"rm docs/c", "docs/c"},
		"RenameIn":           {"git mv docs/c src/c", "docs/c"},
		"RenameOut":          {"git mv src/b docs/b", "docs/b"},
		"Mode":               {"chmod +x docs/c", "docs/c"},
		"ThroughALink":       {"ln -s ../docs src/l; echo x > src/l/c; rm src/l", "docs/c"},
		"LinkOutOfScope":     {"ln -s ../docs/c src/l", "src/l is a symbolic link"},
		"LinkOutOfTree":      {"ln -s ../../elsewhere src/l", "src/l is a symbolic link"},
		"AbsoluteLink":       {`ln -s "$PWD/src/b" src/l`, "src/l is a symbolic link"},
		"FolderBecomesALink": {"rm -r docs; ln -s src docs", "docs/c"},
		"NestedRepository":   {"git init -q --template= src/nested", "src/nested/.git"},
		"SelfIgnored":        {"mkdir new; echo '*' > new/.gitignore; echo x > new/f", "new/f"},
		"HiddenFromItsGit":   {"git update-index --assume-unchanged docs/c; echo x > docs/c; rm -rf .git", "docs/c"},
		"ProjectFile":        {"mkdir -p .dsh/gac; echo {} > .dsh/gac/project.json", ".dsh/gac/project.json"},
		"NeedsAFilter":       {"echo x > src/big.bin", "GAC_FILTERED_PATH_DENIED"},
	} {
		t.Run(name, func(t *testing.T) {
			seen := k.run(t, builder("b", "src/"), "echo fine > src/a; "+c.script)
			check.Contains(t, seen.Violation, c.want)
			check.Equal(t, "commit", seen.Commit, "")
		})
	}
	check.Equal(t, "scratch folders", k.leftIn("scratch"), 0)
}

func TestTheDifferenceIsWhatIsOnDisk(t *testing.T) {
	t.Parallel()
	k := newTask(t)
	k.Write(".git/info/exclude", "*.tmp\n")
	k.snapshot(t)
	seen := k.run(t, builder("b", "src/", ".gitignore"), `
		test ! -e .dsh; test -z "$(git status --porcelain)"
		echo changed > src/a; test "$(git diff --name-only)" = src/a
		git config core.fsmonitor "touch '$MAIN/ran'"; git config filter.f.clean "touch '$MAIN/ran'"
		rm src/b; mkdir -p src/b/out out .cache; echo x > src/b/f; ln -s a src/l; echo x > 'src/:(x) y'
		echo src/hidden > .gitignore; touch src/hidden out/o src/b/out/o x.log x.tmp .cache/CACHEDIR.TAG
		echo '<gac-report>{"n": 1}</gac-report> <gac-report> {"n": 2} </gac-report>'`)
	check.Equal(t, "violation", seen.Violation, "")
	check.Equal(t, "changed", seen.ChangedPaths, []string{".gitignore", "src/:(x) y", "src/a", "src/b", "src/b/f", "src/hidden", "src/l"})
	check.Equal(t, "ignored", seen.IgnoredPaths, []string{".cache", "out", "x.log", "x.tmp", "src/b/out"})
	check.Equal(t, "changes to the project", seen.MainChanges, nil)
	check.Equal(t, "report", string(seen.Report), `{"n": 2}`)
}

func TestRolesWithoutAScope(t *testing.T) {
	t.Parallel()
	k := newTask(t)
	k.snapshot(t)
	reviewer := agora.Step{Role: agora.RoleReview, Tools: agora.Toolset{Read: true, Shell: true}}
	check.Contains(t, k.run(t, reviewer, "echo x > src/a").Violation, "GAC_READ_ONLY_ROLE_DENIED", "src/a")

	seen := k.run(t, reviewer, "touch src/a notes; echo '<gac-report>[]</gac-report>'")
	check.Equal(t, "result", seen, agora.StepResult{Tree: seen.Tree, IgnoredPaths: []string{"notes"}})

	k.run(t, agora.Step{Role: agora.RoleTestDesign}, `test -z "$(ls -A)"`)
}

func TestChangesToTheProjectItselfAreReported(t *testing.T) {
	t.Parallel()
	k := newTask(t)
	k.Write("src/a", "the user's\n", "src/b", "also the user's\n")
	k.snapshot(t)
	seen := k.run(t, builder("b", "src/"), `cd "$MAIN"; echo more >> src/a; touch stray; git branch other`)
	check.Equal(t, "changes to the project", seen.MainChanges, []string{"refs/heads/other", "src/a", "stray"})
	check.Equal(t, "changed", seen.ChangedPaths, nil)

	_, err := k.try(t, builder("b", "src/"), `rm "$MAIN/docs/c"; exit 1`)
	check.Refused(t, err, "in the project itself: docs/c")
}

func TestNoDaemonOutlivesAStep(t *testing.T) {
	t.Parallel()
	k, line := newTask(t), treetest.NewLifeline(t)
	daemon := treetest.Detached(`: > started; ` + treetest.Stubborn)
	k.run(t, agora.Step{Role: agora.RoleTestDesign}, line.Hold("("+daemon+" &) > /dev/null 2>&1; until test -e started; do :; done"))
	line.Ended()
}
