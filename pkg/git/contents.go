package git

import (
	"context"
	"math"
	"path/filepath"
	"strings"
)

// Contents has the mode and hash of each file on disk, apart from those that are
// both ignored and untracked. Staging or committing a file does not change its
// mark. It writes nothing to the repository.
func (t *Tree) Contents(ctx context.Context) (Marks, error) {
	draft, done, err := t.withScratchIndex("")
	if err != nil {
		return nil, err
	}
	defer done()
	if err := copyIfPresent(filepath.Join(t.gitDir, "index"), draft.indexFile); err != nil {
		return nil, err
	}
	paths, err := draft.list(ctx, "ls-files", "-z", "--modified", "--others", "--exclude-standard")
	if err != nil {
		return nil, err
	}
	if err := draft.stageFiles(ctx, paths, math.MaxInt64, "--info-only"); err != nil {
		return nil, err
	}
	entries, err := draft.list(ctx, "ls-files", "-z", "--stage")
	marks := make(Marks, len(entries))
	for _, entry := range entries {
		mark, path, _ := strings.Cut(entry, "\t")
		marks[path] = mark
	}
	return marks, err
}
