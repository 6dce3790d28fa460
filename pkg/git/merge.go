package git

import (
	"cmp"
	"context"
	"errors"
	"strings"
)

// ErrUnrelated says that two commits have no ancestor in common.
var ErrUnrelated = errors.New("the commits share no history")

// MergeTree merges two commits among the objects alone, and returns the merged
// tree, or else the paths that conflict.
func (t *Tree) MergeTree(ctx context.Context, base, head string) (tree string, conflicts []string, err error) {
	if related, err := holds(t.run(ctx, "merge-base", "--end-of-options", base, head)); err != nil {
		return "", nil, err
	} else if !related {
		return "", nil, ErrUnrelated
	}
	out, err := t.list(ctx, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", "--end-of-options", base, head)
	switch {
	case len(out) == 0 || err != nil && exitCode(err) != 1:
		return "", nil, cmp.Or(err, errShape)
	case err == nil:
		return out[0], nil, nil
	case len(out) == 1: // such as a folder that was renamed to two places
		return "", []string{"."}, nil
	default:
		return "", out[1:], nil
	}
}

// Commit makes an unsigned commit that is on no branch yet, and returns its id.
func (t *Tree) Commit(ctx context.Context, tree, message string, parents ...string) (string, error) {
	args := []string{"commit-tree", "--no-gpg-sign"}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	id, err := t.pipe(ctx, message, append(args, "--end-of-options", tree)...)
	return strings.TrimSpace(id), err
}

// MergedBy returns the commit on tip's first-parent line that brought head in,
// which is head itself after a fast-forward, or "" if tip does not contain head.
func (t *Tree) MergedBy(ctx context.Context, tip, head string) (string, error) {
	if contains, err := t.Contains(ctx, tip, head); err != nil || !contains {
		return "", err
	}
	descendants, err := t.run(ctx, "rev-list", "--ancestry-path", "--parents", "--end-of-options", head+".."+tip)
	firstParent := map[string]string{}
	for line := range strings.Lines(descendants) {
		if ids := strings.Fields(line); len(ids) > 1 {
			firstParent[ids[0]] = ids[1]
		}
	}
	for firstParent[tip] == head || firstParent[firstParent[tip]] != "" {
		tip = firstParent[tip]
	}
	return tip, err
}
