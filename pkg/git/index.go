package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Git works on a copy of the index, while we hold the lock on the real one. That
// keeps the user's git commands out of a half-written tree, and the mark tells a
// lock that a crash left from one that a running git holds.
const indexLockMark = "agora is moving this working tree; if it has stopped, run the same agora command again\n"

func (l *Locked) gitFile(name string) string { return filepath.Join(l.gitDir, name) }

func (l *Locked) holdsIndex() bool {
	content, _ := os.ReadFile(l.gitFile("index.lock")) // a lock that cannot be read is not ours
	return string(content) == indexLockMark
}

func (l *Locked) lockIndex() error {
	path := l.gitFile("index.lock")
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o666)
	switch {
	case errors.Is(err, fs.ErrExist) && l.holdsIndex():
		return nil
	case errors.Is(err, fs.ErrExist):
		return fmt.Errorf("%w: wait for the git command that holds %s, or remove that file if none is running", ErrBusy, path)
	case err != nil:
		return err
	}
	_, err = file.WriteString(indexLockMark)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

// draft returns the tree with a fresh copy of its index, in place of the last copy.
func (l *Locked) draft(ctx context.Context) (*Tree, error) {
	index, copied := l.gitFile("index"), l.gitFile(draftFile)
	if err := remove(copied, copied+".lock"); err != nil {
		return nil, err
	}
	if err := copyIfPresent(index, copied); err != nil {
		return nil, err
	}
	draft := l.withIndex(copied)
	return draft, draft.refresh(ctx)
}

// draftFor is [Locked.draft], with the uncommitted work that m builds on staged.
func (l *Locked) draftFor(ctx context.Context, m Move) (*Tree, error) {
	draft, err := l.draft(ctx)
	if err != nil || m.Files == "" {
		return draft, err
	}
	carried, err := l.Changes(ctx, m.From, m.Files)
	if err != nil {
		return nil, err
	}
	if err := draft.stageChanges(ctx, carried); err != nil {
		return nil, err
	}
	return draft, draft.refresh(ctx)
}

func (l *Locked) adoptDraft() error { return os.Rename(l.gitFile(draftFile), l.gitFile("index")) }

func (t *Tree) refresh(ctx context.Context) error {
	_, err := t.run(ctx, "update-index", "-q", "--ignore-submodules", "--refresh")
	return err
}

// How far readTree goes.
const (
	indexOnly = "-i"
	withFiles = "-u"
)

// readTree moves the paths that differ between two commits, and keeps all other changes.
func (t *Tree) readTree(ctx context.Context, from, to string, options ...string) error {
	_, err := t.run(ctx, slices.Concat([]string{"read-tree", "-m"}, options, []string{"--end-of-options", from, to})...)
	return err
}
