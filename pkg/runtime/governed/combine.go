package governed

import (
	"context"
	"fmt"
	"regexp"

	"github.com/agora/agora/pkg/agora"
)

var commitID = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

// combine merges the step's changes into its base. It returns the commit, and notes its tree.
func (a *attempt) combine(ctx context.Context) (head string, err error) {
	for _, id := range append([]string{a.step.Base}, a.step.Changes...) {
		if !commitID.MatchString(id) {
			return "", fmt.Errorf("the step names %.80q, which is not the id of a commit", id)
		}
	}
	head = a.step.Base
	for _, change := range a.step.Changes {
		if head, err = a.merge(ctx, head, change); err != nil {
			return "", err
		}
	}
	if a.seen.Tree, err = a.vault.TreeOf(ctx, head); err != nil {
		return "", err
	}
	if a.step.Tree != "" && a.step.Tree != a.seen.Tree {
		return "", fmt.Errorf("GAC_VERIFICATION_STALE: the work is now the tree %s, and %s was verified; have the tests run again", a.seen.Tree, a.step.Tree)
	}
	return head, nil
}

func (a *attempt) merge(ctx context.Context, head, change string) (string, error) {
	if follows, err := a.vault.Contains(ctx, change, head); err != nil || follows {
		return change, err
	}
	tree, conflicts, err := a.vault.MergeTree(ctx, head, change)
	if err != nil {
		return "", err
	}
	if len(conflicts) > 0 {
		return "", fmt.Errorf("GAC_MERGE_CONFLICT: the builders' changes conflict in %s; reopen one of them, and have it leave those files to the other", agora.Some(a.shown(conflicts)))
	}
	return a.vault.Commit(ctx, tree, "Merge the builders' work", head, change)
}
