package git

import (
	"context"
	"strconv"
	"strings"
)

// Change is a path that differs between two commits or trees. A rename is two.
type Change struct {
	Path string

	added, deleted bool
	mode, id       string // afterwards
}

func (c Change) submodule() bool { return c.mode == "160000" }

// Changes compares two commits or trees.
func (t *Tree) Changes(ctx context.Context, from, to string) ([]Change, error) {
	out, err := t.pipe(ctx, "", "diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", "--end-of-options", from, to)
	if err != nil {
		return nil, err
	}
	return parseChanges(out)
}

// Paths returns the path of each change.
func Paths(changes []Change) (paths []string) {
	for _, c := range changes {
		paths = append(paths, c.Path)
	}
	return paths
}

// ChangedPaths returns the paths that differ between two commits or trees.
func (t *Tree) ChangedPaths(ctx context.Context, from, to string) ([]string, error) {
	changes, err := t.Changes(ctx, from, to)
	return Paths(changes), err
}

// LinkTarget returns where a change's path points afterwards, or "" if it is no symbolic link.
func (t *Tree) LinkTarget(ctx context.Context, c Change) (string, error) {
	if c.mode != "120000" {
		return "", nil
	}
	return t.pipe(ctx, "", "cat-file", "blob", c.id)
}

// DiffStat describes the difference between two commits or trees in a few lines.
func (t *Tree) DiffStat(ctx context.Context, from, to string) (string, error) {
	return t.with("GIT_CONFIG_PARAMETERS='core.quotePath=false'").run(ctx, "diff-tree", "-r", "--stat=120,100,50", "--end-of-options", from, to)
}

// CommitInfo is what a commit says of itself.
type CommitInfo struct{ ID, Tree, Parent, Subject string }

// History returns at most limit commits that a revision or range has, newest first and without merges.
func (t *Tree) History(ctx context.Context, revisions string, limit int) ([]CommitInfo, error) {
	out, err := t.run(ctx, "rev-list", "--no-merges", "--topo-order", "--max-count="+strconv.Itoa(limit), "--no-commit-header", "--format=%H %T %P %s", "--end-of-options", revisions, "--")
	var all []CommitInfo
	for line := range strings.Lines(out) {
		if f := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 4); len(f) == 4 {
			all = append(all, CommitInfo{f[0], f[1], f[2], f[3]})
		}
	}
	return all, err
}

// TreeOf returns the id of a commit's tree.
func (t *Tree) TreeOf(ctx context.Context, commit string) (string, error) {
	return t.run(ctx, "rev-parse", "--verify", "--end-of-options", commit+"^{tree}")
}

// Size returns how many bytes the files of a commit or tree have.
func (t *Tree) Size(ctx context.Context, tree string) (total int64, err error) {
	sizes, err := t.list(ctx, "ls-tree", "-r", "-z", "--format=%(objectsize)", "--end-of-options", tree)
	for _, size := range sizes {
		n, _ := strconv.ParseInt(size, 10, 64) // a submodule has none
		total += n
	}
	return total, err
}
