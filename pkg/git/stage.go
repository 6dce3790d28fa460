package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/agora/agora/pkg/agora"
)

// ErrTooLarge says that files are over the limit that the caller gave.
var ErrTooLarge = errors.New("the files are too large")

// with returns a copy of t whose commands have more variables.
func (t *Tree) with(variables ...string) *Tree {
	changed := *t
	changed.env = append(slices.Clip(t.env), variables...)
	return &changed
}

func (t *Tree) withIndex(file string) *Tree {
	changed := t.with("GIT_INDEX_FILE=" + file)
	changed.indexFile = file
	return changed
}

// withScratchIndex returns t with an empty index in parent, until done is called.
func (t *Tree) withScratchIndex(parent string) (draft *Tree, done func(), err error) {
	dir, err := os.MkdirTemp(parent, "agora-scratch-")
	// A split index would put its other half in the repository.
	draft = t.withIndex(filepath.Join(dir, "index")).with("GIT_CONFIG_PARAMETERS='core.splitIndex=false'")
	return draft, func() { _ = os.RemoveAll(dir) }, err
}

// modified returns the index's files that may differ on disk.
func (t *Tree) modified(ctx context.Context) ([]string, error) {
	return t.list(ctx, "diff-files", "--name-only", "-z", "--ignore-submodules")
}

// stageFiles makes the index say what the disk does of these paths.
func (t *Tree) stageFiles(ctx context.Context, paths []string, maxBytes int64, options ...string) error {
	var present, gone []string
	var size int64
	for _, path := range paths {
		if info, err := t.lookUp(path); err != nil {
			return err
		} else if info == nil || info.IsDir() {
			gone = append(gone, path)
		} else if present, size = append(present, path), size+info.Size(); size > maxBytes {
			return fmt.Errorf("%w, as far as %s", ErrTooLarge, path)
		}
	}
	if err := t.feed(ctx, gone, "update-index", "-z", "--force-remove", "--stdin"); err != nil {
		return err
	}
	return t.feed(ctx, present, slices.Concat([]string{"update-index", "-z", "--add", "--remove", "--replace"}, options, []string{"--stdin"})...)
}

// stageChanges gives each path in the index the version that it has after its change.
func (t *Tree) stageChanges(ctx context.Context, changes []Change) error {
	var entries []string
	for _, deleted := range []bool{true, false} { // a file may take the place of a folder
		for _, c := range changes {
			if c.deleted == deleted {
				entries = append(entries, c.mode+" "+c.id+"\t"+c.Path)
			}
		}
	}
	return t.feed(ctx, entries, "update-index", "-z", "--index-info")
}

// feed runs a command that reads items which each end in a NUL, if there are any.
func (t *Tree) feed(ctx context.Context, input []string, args ...string) error {
	if len(input) == 0 {
		return nil
	}
	_, err := t.pipe(ctx, joinItems(input), args...)
	return err
}

// Overlay returns the tree that is onto, but has these paths as they are in from.
func (t *Tree) Overlay(ctx context.Context, onto, from string, paths []string) (string, error) {
	changes, err := t.Changes(ctx, onto, from)
	if err != nil {
		return "", err
	}
	draft, done, err := t.withScratchIndex(t.gitDir)
	if err != nil {
		return "", err
	}
	defer done()
	if _, err := draft.run(ctx, "read-tree", "--end-of-options", onto); err != nil {
		return "", err
	}
	wanted := agora.SetOf(paths)
	if err := draft.stageChanges(ctx, slices.DeleteFunc(changes, func(c Change) bool { return !wanted[c.Path] })); err != nil {
		return "", err
	}
	return draft.run(ctx, "write-tree")
}
