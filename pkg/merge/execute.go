package merge

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/git"
)

// Store is the part of [agora.Service] that an executor uses.
type Store interface {
	MergeGet(context.Context, agora.IDParams) (agora.Merge, error)
	MergeBegin(context.Context, agora.MergeBeginParams) (agora.MergeClaim, error)
	MergeFinish(context.Context, agora.MergeFinishParams) (agora.Merge, error)
}

const (
	lockPatience   = 30 * time.Second
	reportPatience = 30 * time.Second
	runThere       = "Run this on the machine that has the repository."
)

// Execute merges an approved proposal, and returns it as merged or conflicted.
// With an error it stays approved. It can be repeated after any failure or crash,
// and merges once.
func Execute(ctx context.Context, store Store, id string) (agora.Merge, error) {
	m, err := store.MergeGet(ctx, agora.IDParams{ID: id})
	if err != nil || m.Status == agora.MergeMerged {
		return m, err
	}
	if err := m.Executable(); err != nil {
		return m, err
	}
	target, err := lock(ctx, m)
	if err != nil {
		return m, advise(err, m)
	}
	defer target.Unlock()
	// The wait may have been for an executor of this same proposal.
	if m, err = store.MergeGet(ctx, agora.IDParams{ID: id}); err != nil || m.Status == agora.MergeMerged {
		return m, err
	}
	leased, cancel := context.WithTimeoutCause(ctx, agora.MergeLease, errors.New("git took too long; try again"))
	defer cancel()
	claim, err := store.MergeBegin(leased, agora.MergeBeginParams{ID: id, Executor: target.ID})
	if err != nil {
		return m, err
	}
	commit, err := apply(leased, target, m)
	return report(ctx, store, claim, commit, advise(err, m))
}

// lock takes the tree to merge in, and undoes what a crashed executor left there.
func lock(ctx context.Context, m agora.Merge) (*git.Locked, error) {
	tree, err := openTarget(ctx, m)
	if err != nil {
		return nil, err
	}
	target, err := tree.Lock(ctx, lockPatience)
	if errors.Is(err, git.ErrBusy) {
		return nil, refusef("another merge is running in %s\nTry again when it has ended.", tree.Dir)
	} else if err != nil {
		return nil, err
	}
	if err := target.Recover(ctx); err != nil {
		target.Unlock()
		return nil, err
	}
	return target, nil
}

func openTarget(ctx context.Context, m agora.Merge) (*git.Tree, error) {
	if m.RepositoryPath != "" {
		return open(ctx, string(m.RepositoryPath), runThere)
	}
	worktree, err := open(ctx, m.WorktreePath, runThere)
	if err != nil {
		return nil, err
	}
	return findTarget(ctx, worktree, string(m.BaseBranch))
}

// apply returns the commit that merges m, which it makes unless the branch has one.
func apply(ctx context.Context, target *git.Locked, m agora.Merge) (string, error) {
	branch, err := checkBranch(ctx, target.Tree, string(m.BaseBranch))
	if err != nil {
		return "", err
	}
	if commit, err := mergedBy(ctx, target.Tree, m); err != nil || commit != "" {
		return commit, err
	}
	plan := worktreeMove
	if m.HeadBranch != "" {
		plan = branchMove
	}
	move, err := plan(ctx, target.Tree, m)
	if err != nil {
		return "", err
	}
	move.Branch = branch
	return move.To, target.Advance(ctx, move, "agora merge execute "+m.ID)
}

// worktreeMove plans the merge of the work in a worktree into a clean tree.
func worktreeMove(ctx context.Context, target *git.Tree, m agora.Merge) (move git.Move, err error) {
	if err := checkAt(ctx, target, "approved base", m.BaseRevision, "The approval does not cover that. Bring the worktree up to date, validate it, and propose again. An admin closes this proposal by rejecting it."); err != nil {
		return move, err
	}
	if err := checkWorktree(ctx, target, m); err != nil {
		return move, err
	}
	if err := checkClean(ctx, target, "Put that aside with `git stash -u`, and try again. A commit would move the base."); err != nil {
		return move, err
	}
	tree, err := mergedTree(ctx, target, m.BaseRevision, m.HeadRevision)
	if err != nil {
		return move, err
	}
	commit, err := target.Commit(ctx, tree, message(m), m.BaseRevision, m.HeadRevision)
	return git.Move{From: m.BaseRevision, To: commit}, err
}

// mergedBy finds the merge that a crashed executor, or a person, has made.
func mergedBy(ctx context.Context, target *git.Tree, m agora.Merge) (string, error) {
	// An id can also be that of a tag, and would then hide which commit is meant.
	if head, err := target.Resolve(ctx, m.HeadRevision); errors.Is(err, git.ErrNoCommit) || err == nil && head != m.HeadRevision {
		return "", refusef("%s has no commit %s\n%s", target.Dir, m.HeadRevision, runThere)
	} else if err != nil {
		return "", err
	}
	tip, err := target.Resolve(ctx, "HEAD")
	if err != nil {
		return "", err
	}
	return target.MergedBy(ctx, tip, m.HeadRevision)
}

// checkWorktree refuses work that has gone on since it was proposed.
func checkWorktree(ctx context.Context, target *git.Tree, m agora.Merge) error {
	worktree, err := open(ctx, m.WorktreePath, "Bring it back with `git worktree add --force` at "+m.HeadRevision+", and try again.")
	if err != nil {
		return err
	}
	if err := checkRegistered(ctx, target, worktree); err != nil {
		return err
	}
	if err := checkAt(ctx, worktree, "approved head", m.HeadRevision, "Validate the new head and propose it, or check the approved one out there and try again."); err != nil {
		return err
	}
	return checkClean(ctx, worktree, "Put that aside with `git stash -u` and try again, or commit it, validate it, and propose again.")
}

func message(m agora.Merge) string {
	summary := strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, m.DiffSummary))
	return fmt.Sprintf("Merge: %s\n\nAgora-Proposal: %s\nAgora-Task: %s\nRequested-by: %s\nApproved-by: %s\n", summary, m.ID, m.TaskID, m.RequestedBy, m.ApprovedBy)
}

// advise adds the next step to a refusal of package git.
func advise(err error, m agora.Merge) error {
	switch {
	case errors.Is(err, git.ErrEdited):
		return refusef("%v\nMove them out of the repository and try again, which undoes what was left half done.", err)
	case errors.Is(err, git.ErrUnsaved):
		return refusef("%v\nThey have been edited since the task began, or are partly staged. Nothing was changed. Put them back as they are in %s^ and try again, or commit them and merge %s by hand.", err, m.HeadRevision, m.HeadBranch)
	case errors.Is(err, git.ErrInTheWay):
		return refusef("%v\nMove them away, and try again.", err)
	case errors.Is(err, git.ErrFiltered):
		return refusef("%v\nAn agent can write that config, so it is not run. If you trust it, run `git merge --no-ff %s` yourself, and try again to record the merge.", err, m.HeadRevision)
	default:
		return err
	}
}

// report tells the store how an execution went, even one that was interrupted.
func report(ctx context.Context, store Store, claim agora.MergeClaim, commit string, failure error) (agora.Merge, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), reportPatience)
	defer cancel()
	outcome := agora.MergeFinishParams{ID: claim.Proposal.ID, ClaimToken: claim.ClaimToken}
	switch {
	case failure == nil:
		outcome.Status, outcome.MergeCommit = agora.MergeMerged, commit
	case errors.Is(failure, errConflicts):
		outcome.Status, outcome.Error = agora.MergeConflicted, failure.Error()
	default:
		outcome.Status, outcome.Error = agora.MergeApproved, failure.Error()
	}
	m, err := store.MergeFinish(ctx, outcome)
	switch {
	case err != nil && failure == nil:
		return claim.Proposal, fmt.Errorf("merged as %s, but the server has not recorded that: %w\nRun the same command again; it will not merge twice", commit, err)
	case err != nil || outcome.Status == agora.MergeApproved:
		return claim.Proposal, failure
	default:
		return m, nil
	}
}
