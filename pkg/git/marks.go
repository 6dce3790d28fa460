package git

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Marks has a mark for each ref, hook, config file and uncommitted path of a
// working tree, which changes when that does.
type Marks map[string]string

// Marks looks at t, and changes nothing. Ignored files have none.
func (t *Tree) Marks(ctx context.Context) (Marks, error) {
	marks := Marks{}
	mark := func(name, file string) {
		marks[name] = "gone"
		if info, err := os.Lstat(file); err == nil {
			marks[name] = fmt.Sprint(info.Mode(), info.Size(), info.ModTime().UnixNano())
		}
	}
	paths, err := t.Uncommitted(ctx)
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		mark(path, t.file(path))
	}
	mark("HEAD", filepath.Join(t.gitDir, "HEAD"))
	mark(".git/config", filepath.Join(t.commonDir, "config"))
	hooks, _ := os.ReadDir(filepath.Join(t.commonDir, "hooks")) // there need be none
	for _, hook := range hooks {
		mark(".git/hooks/"+hook.Name(), filepath.Join(t.commonDir, "hooks", hook.Name()))
	}
	refs, err := t.run(ctx, "for-each-ref", "--format=%(refname) %(objectname)")
	for line := range strings.Lines(refs) {
		name, id, _ := strings.Cut(strings.TrimSpace(line), " ")
		marks[name] = id
	}
	return marks, err
}

// Since returns the names whose marks are not as they were, sorted.
func (m Marks) Since(before Marks) (changed []string) {
	for name, mark := range m {
		if before[name] != mark {
			changed = append(changed, name)
		}
	}
	for name := range before {
		if _, kept := m[name]; !kept {
			changed = append(changed, name)
		}
	}
	slices.Sort(changed)
	return changed
}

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
