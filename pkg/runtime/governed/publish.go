package governed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/agora/agora/pkg/git"
	"github.com/agora/agora/pkg/mend"
)

// publish puts the change on a branch that starts where the project was at the
// snapshot. Uncommitted work in the files that it changes gets a commit before it,
// which tells package merge what it may replace. Other uncommitted work is left out.
func (a *attempt) publish(ctx context.Context) (answer string, err error) {
	merged, err := a.combine(ctx)
	if err != nil {
		return "", err
	}
	paths, err := a.vault.ChangedPaths(ctx, a.step.Base, merged)
	if err != nil {
		return "", err
	}
	if len(paths) == 0 {
		return "", errors.New("GAC_NOTHING_CHANGED: the builders changed no file, so there is nothing to merge; reopen one, or cancel the task")
	}
	snapshot, err := a.vault.History(ctx, a.step.Base, 1)
	if err != nil {
		return "", err
	}
	seen := &a.seen
	seen.ProjectHead, seen.ChangedPaths = snapshot[0].Parent, a.shown(paths)
	seen.ProjectBranch = strings.TrimSuffix(strings.TrimPrefix(snapshot[0].Subject, snapshotSubject), ".")
	versions, err := a.versions(ctx, merged, paths)
	if err != nil {
		return "", err
	}
	seen.Commit, err = a.vault.Publish(ctx, a.main, a.step.Branch, seen.ProjectHead, versions)
	if errors.Is(err, git.ErrBranchTaken) {
		return "", fmt.Errorf("GAC_BRANCH_TAKEN: the branch %s holds other work; rename it with `git branch -m`, and try again", a.step.Branch)
	} else if err != nil {
		return "", err
	}
	summary, err := a.vault.DiffStat(ctx, a.step.Base, merged)
	if len(versions) > 1 {
		summary += "\n\nSome of these files had uncommitted changes, which the merge commits too."
	}
	seen.DiffSummary = mend.Text(summary)
	return "Put the work on the branch " + a.step.Branch + ".", cmp.Or(err, os.WriteFile(filepath.Join(a.vaultDir(), publishedMark), nil, 0o600))
}

// versions returns the branch's commits, oldest first.
func (a *attempt) versions(ctx context.Context, merged string, paths []string) ([]git.Version, error) {
	head := a.seen.ProjectHead
	committed, err := a.vault.TreeOf(ctx, head)
	if err != nil {
		return nil, err
	}
	found, err := a.vault.Overlay(ctx, head, a.step.Base, paths)
	if err != nil {
		return nil, err
	}
	changed, err := a.vault.Overlay(ctx, head, merged, paths)
	message := strings.ReplaceAll(cmp.Or(a.step.Message, "Governed task "+a.step.TaskID), "\x00", "")
	change := git.Version{Tree: changed, Message: strings.TrimSpace(message) + "\n"}
	if found == committed {
		return []git.Version{change}, err
	}
	return []git.Version{{Tree: found, Message: "Add uncommitted work that the next commit builds on\n"}, change}, err
}
