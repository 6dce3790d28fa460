package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/moby/sys/atomicwriter"

	"github.com/agora/agora/pkg/agora"
)

// The files that a working tree's git folder has while it is being moved.
const (
	journalFile = "agora-journal"
	draftFile   = "agora-index"
)

// Move takes the branch that is checked out from one commit to another.
type Move struct {
	Branch, From, To string
	// Files, if set, is a tree that is From with the uncommitted work that To builds
	// on. Each file that the move changes must be just as it is there.
	Files string
}

// start is what the files are moved from.
func (m Move) start() string { return cmp.Or(m.Files, m.From) }

// The refusals that are followed by the paths that they are about.
var (
	ErrInTheWay = errors.New("untracked or ignored files would be overwritten")
	ErrFiltered = errors.New("files need a filter that only the repository's own config names")
	ErrUnsaved  = errors.New("files that the merge changes are not as it expects them")
	ErrEdited   = errors.New("files were edited after a merge was cut short")
)

func refuse(reason error, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	return fmt.Errorf("%w: %s", reason, agora.Some(paths))
}

// Advance moves the files, the index and at last the branch. It keeps uncommitted
// changes to other paths, and overwrites none. If it fails it undoes its work;
// after a crash [Locked.Recover] does, and must be called first.
func (l *Locked) Advance(ctx context.Context, m Move, reflog string) error {
	if err := l.lockIndex(); err != nil {
		return err
	}
	if err := l.advance(ctx, m, reflog); err != nil {
		return errors.Join(err, l.Recover(context.WithoutCancel(ctx)))
	}
	return l.tidy()
}

func (l *Locked) advance(ctx context.Context, m Move, reflog string) error {
	if current, err := l.isAtStart(ctx, m); err != nil {
		return err
	} else if !current {
		return fmt.Errorf("%w: %s has just moved; try again", ErrBusy, m.Branch)
	}
	if err := l.rehearse(ctx, m); err != nil {
		return err
	}
	draft, err := l.draftFor(ctx, m)
	if err != nil {
		return err
	}
	if err := draft.readTree(ctx, m.start(), m.To, withFiles, "--dry-run"); err != nil {
		return err
	}
	if err := atomicwriter.WriteFile(l.gitFile(journalFile), m.journal(), 0o644); err != nil {
		return err
	}
	if err := draft.readTree(ctx, m.start(), m.To, withFiles); err != nil {
		return err
	}
	if err := l.adoptDraft(); err != nil {
		return err
	}
	// This is the point of no return, so it is not interrupted.
	_, err = l.run(context.WithoutCancel(ctx), "update-ref", "-m", reflog, "--end-of-options", branchPrefix+m.Branch, m.To, m.From)
	return err
}

func (l *Locked) isAtStart(ctx context.Context, m Move) (bool, error) {
	at, err := l.run(ctx, "rev-parse", "HEAD", "--symbolic-full-name", "HEAD")
	return at == m.From+"\n"+branchPrefix+m.Branch, err
}

// rehearse refuses a move that git would make, but with a loss.
func (l *Locked) rehearse(ctx context.Context, m Move) error {
	changes, err := l.Changes(ctx, m.start(), m.To)
	if err != nil {
		return err
	}
	if m.Files != "" {
		if err := l.checkUnchanged(ctx, m, Paths(changes)); err != nil {
			return err
		}
	}
	if err := refuse(ErrInTheWay, l.obstacles(changes)); err != nil || len(l.disabledFilters) == 0 {
		return err
	}
	draft, err := l.draftFor(ctx, m)
	if err != nil {
		return err
	}
	if err := draft.readTree(ctx, m.start(), m.To, indexOnly); err != nil {
		return err
	}
	written := Paths(slices.DeleteFunc(changes, func(c Change) bool { return c.deleted }))
	filtered, err := draft.filtered(ctx, written, func(name string) bool { return slices.Contains(l.disabledFilters, name) })
	return cmp.Or(err, refuse(ErrFiltered, filtered))
}

// checkUnchanged refuses paths that are not as in m.Files, or have a third version staged.
func (l *Locked) checkUnchanged(ctx context.Context, m Move, paths []string) error {
	staged := paths
	for _, known := range []string{m.From, m.Files} {
		differing, err := l.list(ctx, "diff-index", "--cached", "--name-only", "-z", "--ita-invisible-in-index", "--end-of-options", known)
		if err != nil {
			return err
		}
		staged = Common(staged, differing)
	}
	draft, err := l.draftFor(ctx, m)
	if err != nil {
		return err
	}
	edited, err := draft.modified(ctx)
	return cmp.Or(err, refuse(ErrUnsaved, Common(paths, append(edited, staged...))))
}

// obstacles returns the files that are where an added one must go. Git itself
// overwrites those that are ignored, such as a .env.
func (t *Tree) obstacles(changes []Change) (found []string) {
	leaving := map[string][]string{} // by their lower case, for a rename that only changes case
	for _, c := range changes {
		if c.deleted {
			key := strings.ToLower(t.file(c.Path))
			leaving[key] = append(leaving[key], t.file(c.Path))
		}
	}
	check := func(file string) {
		if !slices.ContainsFunc(leaving[strings.ToLower(file)], func(gone string) bool { return sameFile(gone, file) }) {
			found = append(found, strings.TrimPrefix(file, t.Dir+string(filepath.Separator)))
		}
	}
	for _, c := range changes {
		if !c.added {
			continue
		}
		if blocker := t.fileAbove(c.Path); blocker != "" {
			check(blocker)
			continue
		}
		_ = filepath.WalkDir(t.file(c.Path), func(file string, entry fs.DirEntry, err error) error {
			switch {
			case errors.Is(err, fs.ErrNotExist):
			case err != nil || !entry.IsDir(): // what cannot be read may hold anything
				check(file)
			case c.submodule():
				return fs.SkipAll
			}
			return nil
		})
	}
	return slices.Compact(found)
}

// tidy ends a move.
func (l *Locked) tidy() error {
	files := []string{l.gitFile(journalFile), l.gitFile(draftFile), l.gitFile(draftFile + ".lock")}
	if l.holdsIndex() {
		files = append(files, l.gitFile("index.lock"))
	}
	return remove(files...)
}
