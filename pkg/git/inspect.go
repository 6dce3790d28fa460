package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const branchPrefix = "refs/heads/"

// ErrNoCommit says that a revision names no commit.
var ErrNoCommit = errors.New("no such commit")

// Resolve returns the full id of the commit that a revision names. The revision
// may be anyone's text. The other methods take only ids.
func (t *Tree) Resolve(ctx context.Context, revision string) (string, error) {
	id, err := t.run(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
	if exitCode(err) > 0 || strings.HasPrefix(id, "^") {
		return "", ErrNoCommit
	}
	return id, err
}

// Branch returns the branch that is checked out, or "" if none is.
func (t *Tree) Branch(ctx context.Context) (string, error) {
	ref, err := t.run(ctx, "symbolic-ref", "--quiet", "HEAD")
	if exitCode(err) == 1 {
		return "", nil
	}
	return strings.TrimPrefix(ref, branchPrefix), err
}

// Contains reports whether commit is tip or one of its ancestors.
func (t *Tree) Contains(ctx context.Context, tip, commit string) (bool, error) {
	return holds(t.run(ctx, "merge-base", "--is-ancestor", "--end-of-options", commit, tip))
}

// Checkout is a working tree that a repository has registered.
type Checkout struct {
	Dir    string
	Branch string // "" if none is checked out
	Main   bool
}

// Checkouts returns the repository's working trees. A bare one has no main one.
func (t *Tree) Checkouts(ctx context.Context) ([]Checkout, error) {
	out, err := t.pipe(ctx, "", "worktree", "list", "--porcelain", "-z")
	return parseCheckouts(out), err
}

// Uncommitted returns the paths that are changed or untracked. The repository's
// other working trees do not count, nor do edits inside a submodule.
func (t *Tree) Uncommitted(ctx context.Context) ([]string, error) {
	out, err := t.pipe(ctx, "", "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty")
	if err != nil || out == "" {
		return nil, err
	}
	paths, err := parseStatus(out)
	if err != nil {
		return nil, err
	}
	checkouts, err := t.Checkouts(ctx)
	return slices.DeleteFunc(paths, func(path string) bool {
		return strings.HasSuffix(path, "/") && slices.ContainsFunc(checkouts, func(c Checkout) bool { return c.Dir == t.file(path) })
	}), err
}

// Ignores reports whether git says that it leaves a path of t untracked.
func (t *Tree) Ignores(ctx context.Context, path string) bool {
	_, err := t.run(ctx, "check-ignore", "--quiet", "--", path)
	return err == nil
}

// Unfinished returns the git command, such as "merge", that has stopped halfway in t, or "".
func (t *Tree) Unfinished() string {
	for _, sign := range [][2]string{{"rebase-merge", "rebase"}, {"rebase-apply", "am"}, {"MERGE_HEAD", "merge"}, {"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"}} {
		if _, err := os.Lstat(filepath.Join(t.gitDir, sign[0])); err == nil {
			return sign[1]
		}
	}
	return ""
}
