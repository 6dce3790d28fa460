package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/agora/agora/pkg/agora"
)

// Recover clears up after a [Locked.Advance] that was cut short, if there was one.
// A move that reached the branch stands, and any other is undone. It refuses,
// with [ErrEdited], rather than lose what someone has written since.
func (l *Locked) Recover(ctx context.Context) error {
	journal, err := os.ReadFile(l.gitFile(journalFile))
	if errors.Is(err, fs.ErrNotExist) {
		return l.tidy()
	} else if err != nil {
		return err
	}
	m, ok := parseJournal(string(journal))
	if !ok {
		return fmt.Errorf("%s is damaged; remove it, and check `git status`", l.gitFile(journalFile))
	}
	if l.holdsIndex() {
		if err := l.dropRefLocks(m); err != nil {
			return err
		}
	}
	if unmoved, err := l.isAtStart(ctx, m); err != nil {
		return err
	} else if unmoved {
		if err := l.undo(ctx, m); err != nil {
			return err
		}
	}
	return l.tidy()
}

// dropRefLocks removes what a killed update-ref leaves.
func (l *Locked) dropRefLocks(m Move) error {
	if !filepath.IsLocal(m.Branch) {
		return nil
	}
	for _, lock := range []string{filepath.Join(l.commonDir, branchPrefix, m.Branch+".lock"), l.gitFile("HEAD.lock")} {
		if content, err := os.ReadFile(lock); err == nil && strings.HasPrefix(m.To+"\n", string(content)) {
			if err := os.Remove(lock); err != nil {
				return err
			}
		}
	}
	return nil
}

// undo removes the files that m changes, whatever state each was left in, and
// has git write them as they were.
func (l *Locked) undo(ctx context.Context, m Move) error {
	if err := l.lockIndex(); err != nil {
		return err
	}
	draft, err := l.draftFor(ctx, m)
	if err != nil {
		return err
	}
	changes, err := l.Changes(ctx, m.Files, m.To)
	if err != nil {
		return err
	}
	asBefore, err := draft.intact(ctx, m.To, m.Files)
	if err != nil {
		return err
	}
	asAfter, err := draft.intact(ctx, m.Files, m.To)
	if err != nil {
		return err
	}
	var files, edited []string
	for _, c := range changes {
		if info, err := l.lookUp(c.Path); err != nil {
			return err
		} else if info == nil || info.IsDir() {
			continue
		}
		files = append(files, l.file(c.Path))
		if !asBefore[c.Path] && !asAfter[c.Path] && !l.halfWritten(ctx, c.Path, m) {
			edited = append(edited, c.Path)
		}
	}
	if err := refuse(ErrEdited, edited); err != nil {
		return err
	}
	if err := remove(files...); err != nil {
		return err
	}
	if err := draft.readTree(ctx, m.To, m.Files, withFiles); err != nil {
		return err
	}
	return l.adoptDraft()
}

// intact moves the index alone, and returns the paths whose files then match it.
func (t *Tree) intact(ctx context.Context, from, to string) (map[string]bool, error) {
	if err := errors.Join(t.readTree(ctx, from, to, indexOnly), t.refresh(ctx)); err != nil {
		return nil, err
	}
	tracked, err := t.list(ctx, "ls-files", "-z")
	if err != nil {
		return nil, err
	}
	differing, err := t.modified(ctx)
	matches := agora.SetOf(tracked)
	for _, path := range differing {
		delete(matches, path)
	}
	return matches, err
}

// halfWritten reports whether a file holds the start of one of its two versions.
func (t *Tree) halfWritten(ctx context.Context, path string, m Move) bool {
	start, err := os.ReadFile(t.file(path))
	if err != nil {
		return false
	}
	for _, commit := range []string{m.To, m.Files} {
		if whole, err := t.pipe(ctx, "", "cat-file", "--filters", "--end-of-options", commit+":"+path); err == nil && strings.HasPrefix(whole, string(start)) {
			return true
		}
	}
	return false
}
