package governed

import (
	"context"
	"fmt"

	"github.com/agora/agora/pkg/git"
)

// snapshotSubject is followed by the branch that the snapshot was taken on.
const snapshotSubject = "Snapshot on "

// snapshot commits the project as it is on disk, as a child of its HEAD.
func (a *attempt) snapshot(ctx context.Context) (answer string, err error) {
	if a.main.Holds(a.opts.Dir) {
		return "", fmt.Errorf("GAC_HOME_IN_PROJECT: this node would make its checkouts in %s, inside the project's repository; give it a --home outside %s", a.opts.Dir, a.main.Dir)
	}
	_ = a.opts.expireVaults() // no reason to fail this task, and the next one tries again
	seen := &a.seen
	if seen.ProjectBranch, seen.ProjectHead, err = startingPoint(ctx, a.main); err != nil {
		return "", err
	}
	if a.vault, err = a.main.NewVault(ctx, a.vaultDir()); err != nil {
		return "", err
	}
	leftOut := []string{a.inRepository(stateFolder)}
	for _, link := range a.links() {
		leftOut = append(leftOut, a.inRepository(link))
	}
	if seen.Tree, err = a.vault.Snapshot(ctx, a.main, leftOut, a.opts.MaxBytes); err != nil {
		return "", err
	}
	if size, err := a.vault.Size(ctx, seen.Tree); err != nil {
		return "", err
	} else if size > a.opts.MaxBytes {
		return "", git.ErrTooLarge
	}
	seen.Commit, err = a.vault.Commit(ctx, seen.Tree, snapshotSubject+seen.ProjectBranch+".", seen.ProjectHead)
	return "Took a snapshot of the project, with its uncommitted work.", err
}
