// Package merge does the part of a merge proposal that needs git, on the machine
// that has the repository.
package merge

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/git"
)

// errConflicts says that the two revisions can never be merged as they are.
var errConflicts = errors.New("the revisions conflict")

func refusef(format string, args ...any) error {
	return agora.Errorf(agora.ErrConflict, format, args...)
}

func open(ctx context.Context, dir, advice string) (*git.Tree, error) {
	tree, err := git.Open(ctx, dir)
	if errors.Is(err, git.ErrNoTree) {
		return nil, agora.Errorf(agora.ErrNotFound, "%s is %v\n%s", dir, err, advice)
	}
	return tree, err
}

// checkRegistered refuses a worktree that only claims to be one of target's.
func checkRegistered(ctx context.Context, target, worktree *git.Tree) error {
	checkouts, err := target.Checkouts(ctx)
	if err != nil {
		return err
	}
	if !target.SameRepository(worktree) || !slices.ContainsFunc(checkouts, func(c git.Checkout) bool { return c.Dir == worktree.Dir }) {
		return agora.Errorf(agora.ErrForbidden, "%s is not a worktree of %s\nIf it was moved, run `git worktree repair` in it. Otherwise make one with `git worktree add`, and propose that.", worktree.Dir, target.Dir)
	}
	if target.Dir == worktree.Dir {
		return refusef("%s is the tree to merge into, so it cannot also hold the work\nDo the work in a worktree of its own, made with `git worktree add`, and propose that.", target.Dir)
	}
	return nil
}

// checkAt refuses a tree that does not have exactly this commit checked out.
func checkAt(ctx context.Context, tree *git.Tree, role, pinned, advice string) error {
	at, err := tree.Resolve(ctx, "HEAD")
	if errors.Is(err, git.ErrNoCommit) {
		at, err = "no commit", nil
	}
	if err == nil && at != pinned {
		return refusef("%s is at %s, not at the %s %s\n%s", tree.Dir, at, role, pinned, advice)
	}
	return err
}

func checkFinished(tree *git.Tree) error {
	if command := tree.Unfinished(); command != "" {
		return refusef("%s is in the middle of a `git %s`\nEnd it with `git %[2]s --abort`, and try again.", tree.Dir, command)
	}
	return nil
}

func checkClean(ctx context.Context, tree *git.Tree, advice string) error {
	if err := checkFinished(tree); err != nil {
		return err
	}
	paths, err := tree.Uncommitted(ctx)
	if len(paths) > 0 {
		return refusef("%s is not clean: %s\n%s", tree.Dir, agora.Some(paths), advice)
	}
	return err
}

// mergedTree returns the result of the merge, and changes no file, index or branch.
func mergedTree(ctx context.Context, target *git.Tree, base, head string) (string, error) {
	tree, conflicts, err := target.MergeTree(ctx, base, head)
	var problem string
	switch {
	case errors.Is(err, git.ErrUnrelated):
		problem = "the head and the base share no history\nRedo the work on the base"
	case len(conflicts) > 0:
		problem = fmt.Sprintf("the head conflicts with the base in %s\nRun `git merge %s` in the worktree, resolve that", agora.Some(conflicts), base)
	default:
		return tree, err
	}
	return "", &agora.Error{Code: agora.ErrConflict, Cause: errConflicts, Message: problem + ", validate it, and propose again. The repository is as it was."}
}
