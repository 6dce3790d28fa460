package governed

import (
	"context"
	"errors"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/git"
)

// Ready says why a governed task cannot start in the project at root, or returns nil.
func Ready(ctx context.Context, root string) error {
	tree, err := openProject(ctx, root)
	if err == nil {
		_, _, err = startingPoint(ctx, tree)
	}
	return err
}

func openProject(ctx context.Context, root string) (*git.Tree, error) {
	tree, err := git.Open(ctx, root)
	if errors.Is(err, git.ErrNoTree) {
		return nil, agora.Errorf(agora.ErrConflict, "GAC_GIT_REQUIRED: a task builds in private git checkouts, and %s is %v\nRun `git init` there and commit the project, or make the change as a direct edit.", root, err)
	}
	return tree, err
}

// startingPoint returns the branch that a task's work would be merged into, and its commit.
func startingPoint(ctx context.Context, tree *git.Tree) (branch, head string, err error) {
	if command := tree.Unfinished(); command != "" {
		return "", "", agora.Errorf(agora.ErrConflict, "GAC_GIT_REQUIRED: %s is in the middle of a `git %s`\nFinish or abort that, and try again.", tree.Dir, command)
	}
	if head, err = tree.Resolve(ctx, "HEAD"); errors.Is(err, git.ErrNoCommit) {
		return "", "", agora.Errorf(agora.ErrConflict, "GAC_GIT_REQUIRED: %s has no commit yet, and a task's branch must start from one\nMake one with `git commit`, and try again.", tree.Dir)
	} else if err != nil {
		return "", "", err
	}
	branch, err = tree.Branch(ctx)
	return branch, head, err
}
