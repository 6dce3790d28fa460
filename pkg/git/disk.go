package git

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
)

// file returns where one of git's paths is on disk.
func (t *Tree) file(path string) string { return filepath.Join(t.Dir, filepath.FromSlash(path)) }

// Holds reports whether an existing folder is in t.
func (t *Tree) Holds(dir string) bool {
	dir, err := filepath.EvalSymlinks(dir)
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if sameFile(dir, t.Dir) {
			return true
		}
	}
	return false
}

// fileAbove returns the file or link that is where one of a path's folders should be, or "".
func (t *Tree) fileAbove(name string) (blocker string) {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if info, err := os.Lstat(t.file(dir)); err == nil && !info.IsDir() {
			blocker = t.file(dir)
		}
	}
	return blocker
}

// lookUp returns what is at one of git's paths, or nil if nothing is. That it
// cannot be looked up is an error, and never a sign that it is gone.
func (t *Tree) lookUp(name string) (fs.FileInfo, error) {
	info, err := os.Lstat(t.file(name))
	switch {
	case errors.Is(err, fs.ErrNotExist) || t.fileAbove(name) != "":
		return nil, nil
	case err != nil:
		return nil, unreadable(name, err)
	}
	return info, nil
}

func unreadable(name string, err error) error {
	return fmt.Errorf("cannot tell whether %.200q has changed; make it readable: %w", name, errors.Unwrap(err))
}

// sameFile does not follow a link. Unlike a comparison of paths, it holds where case is ignored.
func sameFile(a, b string) bool {
	infoA, errA := os.Lstat(a)
	infoB, errB := os.Lstat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// remove deletes those of the files that exist, in order.
func remove(paths ...string) error {
	for _, path := range paths {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func writeFile(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o600)
}

// copyIfPresent keeps the file's time: by an index's, git knows which files may have changed unseen.
func copyIfPresent(from, to string) error {
	info, err := os.Stat(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := errors.Join(os.WriteFile(to, content, info.Mode()), os.Chtimes(to, info.ModTime(), info.ModTime())); err != nil {
		return fmt.Errorf("copy %s: %w", from, err)
	}
	return nil
}
