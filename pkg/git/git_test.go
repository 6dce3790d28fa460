//go:build unix

package git_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/agora/agora/pkg/git"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/repo"
)

func newRepo(t *testing.T, files ...string) (main, work repo.Tree) {
	for _, variable := range repo.NoConfig {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	return repo.New(t, files...)
}

func globalConfig(t *testing.T, text string) {
	file := filepath.Join(t.TempDir(), "config")
	check.OK(t, os.WriteFile(file, []byte(text), 0o644))
	t.Setenv("GIT_CONFIG_GLOBAL", file)
}

func advance(t *testing.T, main repo.Tree, to string) error {
	l := check.Must(check.Must(git.Open(t.Context(), main.Dir)).Lock(t.Context(), check.Patience))
	defer l.Unlock()
	return l.Advance(t.Context(), git.Move{Branch: main.Git("branch", "--show-current"), From: main.Head(), To: to}, "test")
}

func TestOnlyACommitResolves(t *testing.T) {
	main, _ := newRepo(t, "a", "1")
	t.Setenv("GIT_DIR", t.TempDir()) // as inside a hook of another repository
	tree := check.Must(git.Open(t.Context(), main.Dir))
	for _, text := range []string{"--git-dir", "--all", "-h", "^main", "main..work", "main:a", "nothing", strings.Repeat("a", 40)} {
		check.Fails(t, check.Err(tree.Resolve(t.Context(), text)), git.ErrNoCommit)
	}
	check.Equal(t, "length of an id", len(check.Must(tree.Resolve(t.Context(), "main"))), 40)
}

func TestARepositoryCannotPointAtAnotherFolder(t *testing.T) {
	main, _ := newRepo(t)
	main.Git("config", "core.worktree", t.TempDir())
	check.Fails(t, check.Err(git.Open(t.Context(), main.Dir)), git.ErrNoTree, "core.worktree")
}

func TestAdvanceLosesNoUncommittedWork(t *testing.T) {
	main, work := newRepo(t, "a", "1", "mine", "1", "grows", "file", "shrinks/x", "x", ".gitignore", "*.env\n")
	work.Commit("a", "2", "secret.env", "theirs", "grows", "", "grows/x", "x", "shrinks", "file", "deep.env/x", "x")
	base, head := main.Head(), work.Head()
	for name, reason := range map[string]string{"a": "not uptodate", "secret.env": "secret.env", "deep.env": "deep.env", "shrinks/kept.env": "kept.env"} {
		original := main.Files()[name]
		main.Write(name, "the user's")
		before := main.Files()
		if err := advance(t, main, head); err == nil || !strings.Contains(err.Error(), reason) {
			t.Fatalf("Advance over %s = %v", name, err)
		}
		check.Equal(t, "files", main.Files(), before)
		main.Write(name, original)
	}
	check.Equal(t, "head", main.Head(), base)

	main.Write("mine", "2", "note", "n", ".git/index.lock", "another git's")
	check.Fails(t, advance(t, main, head), git.ErrBusy, "index.lock")
	check.OK(t, os.Remove(main.Path(".git/index.lock")))
	check.OK(t, advance(t, main, head))
	check.Equal(t, "head", main.Head(), head)
	check.Equal(t, "status", main.Git("status", "--short"), "M mine\n?? note")
}

func TestAFailedAdvanceIsUndone(t *testing.T) {
	main, work := newRepo(t, "a", "1", "gone", "g", "grows", "file", "mine", "1")
	work.Commit("a", "2", "gone", "", "grows", "", "grows/x", "x", "new/z", "z", ".gitattributes", "z filter=broken\n")
	globalConfig(t, "[filter \"broken\"]\nclean = cat\nsmudge = false\nrequired\n")
	main.Git("branch", "--move", "主\u3000线") // git allows every space but the ASCII one
	main.Write("mine", "2")
	before := main.Files()
	check.Refused(t, advance(t, main, work.Head()), "smudge filter broken failed")
	check.Equal(t, "files", main.Files(), before)
	main.Git("add", "mine") // needs the index's lock
	check.Equal(t, "status", main.Git("status", "--short"), "M  mine")
}

func TestNothingThatARepositoryNamesIsRun(t *testing.T) {
	ctx := t.Context()
	main, work := newRepo(t, "a", "1\n2\n3\n4\n", "b.x", "1", ".gitattributes", "a merge=own\n*.x filter=o=wn\n")
	work.Commit("new", "n")
	plain := work.Head()
	work.Commit("c.x", "1", "a", "1\n2\n3\nfour\n")
	filtered := work.Head()
	work.Git("switch", "--quiet", "--detach", "main")
	work.Commit("a", "one\n2\n3\n4\n")
	rival := work.Head()

	ran, hooks := filepath.Join(t.TempDir(), "ran"), t.TempDir()
	for _, hook := range []string{"reference-transaction", "post-index-change", "program"} {
		check.OK(t, os.WriteFile(filepath.Join(hooks, hook), []byte("#!/bin/sh\necho $0 >> '"+ran+"'\n"), 0o755))
	}
	program := filepath.Join(hooks, "program")
	for key, value := range map[string]string{
		"core.hooksPath": hooks, "core.fsmonitor": program, "merge.own.driver": program, "gpg.program": program, "commit.gpgSign": "true",
		"filter.o=wn.clean": program, "filter.o=wn.smudge": program, "filter.o=wn.required": "true",
	} {
		work.Git("config", key, value) // which all the trees share
	}
	main.Write("b.x", "1") // so that git reads it again

	tree := check.Must(git.Open(ctx, main.Dir))
	check.Equal(t, "uncommitted", check.Must(tree.Uncommitted(ctx)), nil)
	_, conflicts, err := tree.MergeTree(ctx, rival, filtered)
	check.OK(t, err)
	check.Equal(t, "conflicts", conflicts, []string{"a"})
	check.Must(tree.Commit(ctx, plain+"^{tree}", "message", plain))
	check.Fails(t, advance(t, main, filtered), git.ErrFiltered, "c.x")
	check.OK(t, advance(t, main, plain))
	if out, err := os.ReadFile(ran); err == nil {
		t.Fatalf("git ran:\n%s", out)
	}
	main.Git("update-ref", "refs/heads/other", plain)
	check.Contains(t, string(check.Must(os.ReadFile(ran))), "reference-transaction") // plain git does run them
}

func TestOneLockCoversEveryTree(t *testing.T) {
	ctx := t.Context()
	main, work := newRepo(t)
	first, other := check.Must(check.Must(git.Open(ctx, main.Dir)).Lock(ctx, check.Patience)), check.Must(git.Open(ctx, work.Dir))
	check.Fails(t, check.Err(other.Lock(ctx, time.Millisecond)), git.ErrBusy)
	first.Unlock()
	second := check.Must(other.Lock(ctx, check.Patience))
	defer second.Unlock()
	check.Equal(t, "id", second.ID, first.ID)
}

func TestANestedWorktreeIsNotAChange(t *testing.T) {
	main, _ := newRepo(t, "a", "1")
	main.Git("worktree", "add", "--quiet", ".trees/inner")
	main.Write("新 文件", "n")
	check.Equal(t, "uncommitted", check.Must(check.Must(git.Open(t.Context(), main.Dir)).Uncommitted(t.Context())), []string{"新 文件"})
}

func TestMergedByFindsTheCommitUnderLaterOnes(t *testing.T) {
	main, work := newRepo(t, "a", "1")
	work.Commit("b", "1")
	tree, head := check.Must(git.Open(t.Context(), main.Dir)), work.Head()
	mergedBy := func() string { return check.Must(tree.MergedBy(t.Context(), main.Head(), head)) }
	check.Equal(t, "before a merge", mergedBy(), "")
	main.Git("merge", "--no-ff", "--no-edit", "work")
	merge := main.Head()
	main.Commit("c", "1")
	check.Equal(t, "after a merge", mergedBy(), merge)
	main.Git("reset", "--hard", head)
	main.Commit("c", "1")
	check.Equal(t, "after a fast-forward", mergedBy(), head)
}

func TestARenameThatChangesCaseOverwritesNoOtherFile(t *testing.T) {
	main, work := newRepo(t, "ENV", "sample", ".gitignore", "env\n")
	if _, err := os.Stat(main.Path("env")); err == nil {
		t.Skip("this file system ignores case")
	}
	work.Commit("ENV", "", "env", "sample")
	main.Write("env", "the user's")
	check.Fails(t, advance(t, main, work.Head()), git.ErrInTheWay, "env")
}

func TestACancelDoesNotWaitForAFilter(t *testing.T) {
	main, _ := newRepo(t, ".gitattributes", "a filter=stuck\n")
	pipe := filepath.Join(t.TempDir(), "pipe")
	check.OK(t, syscall.Mkfifo(pipe, 0o600))
	globalConfig(t, "[filter \"stuck\"]\nclean = cat '"+pipe+"'\n")
	main.Write("a", "1")
	tree := check.Must(git.Open(t.Context(), main.Dir))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ended := make(chan error, 1)
	go func() { ended <- check.Err(tree.Contents(ctx)) }()
	defer check.Must(os.OpenFile(pipe, os.O_WRONLY, 0)).Close() // opens once the filter reads it
	cancel()
	select {
	case err := <-ended:
		check.Fails(t, err, context.Canceled)
	case <-time.After(check.Patience / 4):
		t.Fatal("the call is still waiting")
	}
}

func TestASnapshotLeavesOutWhatItIsToldTo(t *testing.T) {
	main, _ := newRepo(t, "a", "1", "private/b", "1")
	t.Setenv("GIT_LITERAL_PATHSPECS", "1") // as some editors set it
	ctx := t.Context()
	tree := check.Must(git.Open(ctx, main.Dir))
	vault := check.Must(tree.NewVault(ctx, t.TempDir()))
	snapshot := check.Must(vault.Snapshot(ctx, tree, []string{"private"}, 100))
	check.Equal(t, "left out", check.Must(vault.ChangedPaths(ctx, main.Head(), snapshot)), []string{"private/b"})
}

func TestAnErrorKeepsItsCauseAfterManyWarnings(t *testing.T) {
	main, _ := newRepo(t, ".gitattributes", "a filter=noisy\n")
	globalConfig(t, "[filter \"noisy\"]\nclean = \"yes warning | head -n 9999 >&2; false\"\nrequired\n")
	main.Write("a", "1")
	err := check.Err(check.Must(git.Open(t.Context(), main.Dir)).Contents(t.Context()))
	check.Contains(t, fmt.Sprintf("%.4000s", err), "clean filter 'noisy' failed")
}
