package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	sqlite3 "modernc.org/sqlite/lib"

	"github.com/agora/agora/pkg/textfile"
)

// Restore makes a copy of backup the SQLite store at path. It returns the new
// name of the store that was there, or "" if there was none. Whoever that store
// had shut out since the backup stays shut out.
//
// It changes nothing if the store is [ErrInUse], or if backup is [ErrNoStore],
// [ErrDamaged] or newer than this program. After a crash the store is the old
// one or the new one, whole.
func Restore(ctx context.Context, backup, path string) (kept string, err error) {
	source, err := readSQLite(ctx, backup)
	if err != nil {
		return "", err
	}
	defer source.Close()
	if _, err := pendingMigrations(source.path, source.format); err != nil {
		return "", err
	}
	if err := checkReplaceable(path, backup); err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	path, lock, err := keepServersOut(path)
	if err != nil {
		return "", err
	}
	defer lock.Close()

	scratch := path + ".restoring" // one name, so that what a crash leaves does not pile up
	if err := errors.Join(os.RemoveAll(scratch), os.Mkdir(scratch, 0o700)); err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	swap := replacement{path: path}
	if swap.next, err = source.snapshot(ctx, scratch); err != nil {
		return "", err
	}
	for _, step := range swap.steps() {
		if err := step(); err != nil {
			return "", err
		}
		textfile.SyncFolder(filepath.Dir(path))
	}
	return swap.kept, nil
}

func checkReplaceable(path, backup string) error {
	old, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if !old.Mode().IsRegular() {
		return fmt.Errorf("%s is not a file, so it cannot be the store", path)
	}
	if next, err := os.Stat(backup); err == nil && os.SameFile(old, next) {
		return fmt.Errorf("%s is the store itself, not a backup of it", backup)
	}
	return nil
}

// replacement puts the file next in place of the store at path.
type replacement struct {
	path, next string
	kept       string // the old store's new name, if there was one
}

// steps are ordered so that a crash after any of them leaves a whole store. So
// the path is never vacant, which a server would take for a first start, and
// the old log is gone before the new file comes: SQLite would apply it to that.
func (r *replacement) steps() []func() error {
	return []func() error{r.foldLog, r.keepShutOut, r.keepOld, func() error { return os.Rename(r.next, r.path) }}
}

// foldLog moves the commits in the log that a killed server left into the file,
// as the next server would. A store that is too damaged for that keeps its log.
func (r *replacement) foldLog() error {
	if err := checkHeader(r.path); errors.Is(err, ErrNoStore) {
		return nil
	} else if err != nil {
		return err
	}
	old, err := sql.Open("sqlite", sqliteDSN(r.path, "rw", syncFully))
	if err != nil {
		return err
	}
	defer old.Close()
	// Leaving WAL mode fails if anyone else has the file open.
	switch _, err := old.Exec("PRAGMA synchronous = FULL; PRAGMA journal_mode = DELETE"); {
	case err == nil || isDamage(err):
		return nil
	case sqliteCode(err) == sqlite3.SQLITE_BUSY:
		return fmt.Errorf("%s %w by another program, such as a backup", r.path, ErrInUse)
	default:
		return fmt.Errorf("close down %s: %w; mend that, or move it and its -wal file aside", r.path, err)
	}
}

// keepOld gives the old store its new name, and moves any log to go with it.
func (r *replacement) keepOld() error {
	name := r.freeName()
	for _, part := range []struct {
		suffix string
		keep   func(from, to string) error
	}{{"", r.duplicate}, {"-wal", os.Rename}, {"-journal", os.Rename}} {
		if err := part.keep(r.path+part.suffix, name+part.suffix); err == nil {
			r.kept = name
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return os.RemoveAll(r.path + "-shm") // only an index of the log
}

// duplicate gives a file a second name, which without hard links takes a copy.
// That is made beside r.next, so that a part of one never has the name.
func (r *replacement) duplicate(path, name string) error {
	if hardLink(path, name) == nil {
		return nil
	}
	from, err := os.Open(path)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := os.CreateTemp(filepath.Dir(r.next), "old")
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	if err := errors.Join(err, to.Sync(), to.Close()); err != nil {
		return fmt.Errorf("keep a copy of %s: %w", path, err)
	}
	return addName(to.Name(), name)
}

func (r *replacement) freeName() string {
	base := r.path + ".replaced-" + time.Now().UTC().Format("20060102-150405")
	name := base
	for n := 2; checkFree(name) != nil || checkFree(name+"-wal") != nil; n++ {
		name = fmt.Sprint(base, "-", n)
	}
	return name
}
