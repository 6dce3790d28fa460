package git

import (
	"context"
	"errors"
	"slices"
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
	case err == nil:
		return out[0], nil, nil
	case exitCode(err) != 1 || len(out) == 0:
		return "", nil, err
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

// change is a path that differs between two commits.
type change struct {
	path           string
	added, deleted bool
	submodule      bool // afterwards
}

func (t *Tree) changes(ctx context.Context, from, to string) ([]change, error) {
	out, err := t.list(ctx, "diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", "--end-of-options", from, to)
	if err != nil {
		return nil, err
	}
	var all []change
	for entry := range slices.Chunk(out, 2) {
		about := strings.Fields(entry[0]) // both modes, both ids, and a letter
		all = append(all, change{path: entry[1], added: about[4] == "A", deleted: about[4] == "D", submodule: about[1] == "160000"})
	}
	return all, nil
}
