package merge

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/git"
)

// Prepare completes a request as a person writes it: with a path in the worktree,
// and revisions such as "main", by default the two HEADs. It refuses one that
// could never be merged.
func Prepare(ctx context.Context, p agora.MergeRequest) (agora.MergeRequest, error) {
	worktree, err := open(ctx, p.WorktreePath, "Name the worktree that holds the work.")
	if err != nil {
		return p, err
	}
	target, err := findTarget(ctx, worktree, p.BaseRevision)
	if err != nil {
		return p, err
	}
	if err := checkRegistered(ctx, target, worktree); err != nil {
		return p, err
	}
	branch, err := checkBranch(ctx, target, "")
	if err != nil {
		return p, err
	}
	p.WorktreePath, p.RepositoryPath, p.BaseBranch = worktree.Dir, agora.Optional(target.Dir), agora.Optional(branch)
	if p.BaseRevision, err = resolve(ctx, target, "base", p.BaseRevision); err != nil {
		return p, err
	}
	if p.HeadRevision, err = resolve(ctx, worktree, "head", p.HeadRevision); err != nil {
		return p, err
	}
	if err := checkClean(ctx, worktree, "Commit what belongs to the work, remove or ignore the rest, and propose again."); err != nil {
		return p, err
	}
	if merged, err := target.Contains(ctx, p.BaseRevision, p.HeadRevision); err != nil {
		return p, err
	} else if merged {
		return p, refusef("%s already has the head %s, so there is nothing to merge\nCommit the work in the worktree first.", branch, p.HeadRevision)
	}
	_, err = mergedTree(ctx, target, p.BaseRevision, p.HeadRevision)
	return p, err
}

// findTarget returns the working tree that has a branch checked out, or else the main one.
func findTarget(ctx context.Context, worktree *git.Tree, branch string) (*git.Tree, error) {
	checkouts, err := worktree.Checkouts(ctx)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(checkouts, func(c git.Checkout) bool { return branch != "" && c.Branch == branch })
	if i < 0 {
		i = slices.IndexFunc(checkouts, func(c git.Checkout) bool { return c.Main })
	}
	if i < 0 {
		return nil, refusef("the repository of %s is bare\nCheck out the branch to merge into with `git worktree add`, and propose with that branch as the base.", worktree.Dir)
	}
	return open(ctx, checkouts[i].Dir, "Run `git worktree repair` in the repository.")
}

// checkBranch returns the branch that is checked out, which must be wanted unless that is "".
func checkBranch(ctx context.Context, target *git.Tree, wanted string) (string, error) {
	branch, err := target.Branch(ctx)
	if err == nil && (branch == "" || branch != cmp.Or(wanted, branch)) {
		return "", refusef("%s is on %s\nSwitch it to %s with `git switch`, and try again.", target.Dir, cmp.Or(branch, "no branch"), cmp.Or(wanted, "the branch to merge into"))
	}
	return branch, err
}

// resolve returns the id of a revision that tree has checked out.
func resolve(ctx context.Context, tree *git.Tree, role, revision string) (string, error) {
	revision = cmp.Or(revision, "HEAD")
	id, err := tree.Resolve(ctx, revision)
	if errors.Is(err, git.ErrNoCommit) {
		return "", agora.Invalidf(role+"_revision", "%q is not a commit in %s; `git log --oneline` lists them", revision, tree.Dir)
	} else if err != nil {
		return "", err
	}
	return id, checkAt(ctx, tree, role, id, "Check that commit out there, or propose the one that is.")
}
