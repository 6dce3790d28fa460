package merge

import (
	"context"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/git"
)

// branchMove plans the merge of a governed task's branch. The branch's last commit
// is the change, so its parent has each changed file as the task found it, be that
// committed or not. The move replaces just those files, and only if they are still so.
func branchMove(ctx context.Context, target *git.Tree, m agora.Merge) (move git.Move, err error) {
	if err := checkFinished(target); err != nil {
		return move, err
	}
	if move.From, err = target.Resolve(ctx, "HEAD"); err != nil {
		return move, err
	}
	found := m.HeadRevision + "^"
	paths, err := target.ChangedPaths(ctx, found, m.HeadRevision)
	if err != nil {
		return move, err
	}
	if err := checkLaterCommits(ctx, target, m, move.From, paths); err != nil {
		return move, err
	}
	if move.Files, err = target.Overlay(ctx, move.From, found, paths); err != nil {
		return move, err
	}
	tree, err := target.Overlay(ctx, move.From, m.HeadRevision, paths)
	if err != nil {
		return move, err
	}
	move.To, err = target.Commit(ctx, tree, message(m), move.From, m.HeadRevision)
	return move, err
}

// checkLaterCommits lets the branch have gone on from the base, if it has left the
// change's paths alone or only committed what the task found in them.
func checkLaterCommits(ctx context.Context, target *git.Tree, m agora.Merge, tip string, paths []string) error {
	if goesOn, err := target.Contains(ctx, tip, m.BaseRevision); err != nil {
		return err
	} else if !goesOn {
		return refusef("%s no longer has the approved base %s\n%s", target.Dir, m.BaseRevision, byHand(m))
	}
	for _, known := range []string{m.BaseRevision, m.HeadRevision + "^"} {
		differing, err := target.ChangedPaths(ctx, known, tip)
		if err != nil {
			return err
		}
		paths = git.Common(paths, differing)
	}
	if len(paths) > 0 {
		return refusef("commits since the approved base have changed %s\n%s", agora.Some(paths), byHand(m))
	}
	return nil
}

func byHand(m agora.Merge) string {
	return "Start a new task, or run `git merge --no-ff " + m.HeadRevision + "` yourself, test that, and try again to record the merge."
}
