package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/agora/agora/pkg/textfile"
)

// Backup writes the SQLite store at path to the new file dest, and returns its
// size. It only reads the store, so a server in another process may be using it.
// The copy holds every commit made before the call, and no part of any other.
//
// dest appears at once, owner-only, checked and synced, or not at all. If the
// name is taken, the error is [fs.ErrExist].
func Backup(ctx context.Context, path, dest string) (size int64, err error) {
	if err := checkFree(dest); err != nil {
		return 0, err
	}
	source, err := readSQLite(ctx, path)
	if err != nil {
		return 0, err
	}
	defer source.Close()
	scratch, err := os.MkdirTemp(filepath.Dir(dest), ".agora-backup-")
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return 0, fmt.Errorf("cannot write in %s: %w", filepath.Dir(dest), failure.Err)
	} else if err != nil {
		return 0, err
	}
	defer os.RemoveAll(scratch)
	snapshot, err := source.snapshot(ctx, scratch)
	if err != nil {
		return 0, err
	}
	info, err := os.Stat(snapshot)
	if err != nil {
		return 0, err
	}
	if err := addName(snapshot, dest); err != nil {
		return 0, err
	}
	textfile.SyncFolder(filepath.Dir(dest))
	return info.Size(), nil
}

// hardLink is replaced by tests, which cannot mount a file system that has none.
var hardLink = os.Link

// addName gives a file a name that must be free. A file system without hard
// links, as on many removable drives, takes its old name away.
func addName(path, name string) error {
	if hardLink(path, name) == nil {
		return nil
	}
	if err := checkFree(name); err != nil {
		return err
	}
	return os.Rename(path, name)
}

func checkFree(name string) error {
	if _, err := os.Lstat(name); err == nil {
		return fmt.Errorf("%s: %w", name, fs.ErrExist)
	}
	return nil
}
