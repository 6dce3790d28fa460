package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	sqlite3 "modernc.org/sqlite/lib"
)

// The failures of [Backup], [Restore] and [Copy] that call for different advice.
var (
	ErrNoStore = errors.New("is not an Agora store")
	ErrDamaged = errors.New("is damaged")
	ErrInUse   = errors.New("is in use")
)

// sqliteSource is a store's file, opened so that it cannot be changed.
type sqliteSource struct {
	*sql.DB
	path   string
	format format
}

// readSQLite opens a store of any version. It creates no store and takes no lock.
func readSQLite(ctx context.Context, path string) (*sqliteSource, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := checkHeader(path); err != nil {
		return nil, err
	}
	s := &sqliteSource{path: path}
	if s.DB, err = sql.Open("sqlite", sqliteDSN(path, "ro")); err != nil {
		return nil, err
	}
	if s.format, err = readSQLiteFormat(ctx, s.DB); err != nil {
		return nil, errors.Join(s.explain("read", err), s.Close())
	}
	return s, nil
}

// checkHeader is [checkOurs] for a file that must hold a store already.
func checkHeader(path string) error {
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s %w: there is no such file", path, ErrNoStore)
	case err != nil:
		return err
	case !info.Mode().IsRegular() || info.Size() == 0:
		return fmt.Errorf("%s %w", path, ErrNoStore)
	}
	err := checkOurs(path)
	if _, unreadable := errors.AsType[*fs.PathError](err); err == nil || unreadable {
		return err
	}
	return fmt.Errorf("%s %w", path, ErrNoStore)
}

// snapshot writes the store as of one commit, with what is only in its log, to
// a single file in dir. It returns the file's path once that is checked and synced.
func (s *sqliteSource) snapshot(ctx context.Context, dir string) (string, error) {
	path, err := filepath.Abs(filepath.Join(dir, "snapshot"))
	if err != nil {
		return "", err
	}
	f, err := createPrivate(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	if _, err := s.ExecContext(ctx, "VACUUM INTO ?", path); err != nil {
		return "", s.explain("copy", err)
	}
	written, err := sql.Open("sqlite", sqliteDSN(path, "ro", "cache_size(-32768)"))
	if err != nil {
		return "", err
	}
	defer written.Close()
	var verdict string
	if err := written.QueryRowContext(ctx, "PRAGMA integrity_check(1)").Scan(&verdict); err != nil {
		return "", s.explain("check the copy of", err)
	}
	if verdict != "ok" {
		return "", fmt.Errorf("%s %w: %s", s.path, ErrDamaged, verdict)
	}
	return path, f.Sync()
}

func (s *sqliteSource) explain(step string, err error) error {
	if isDamage(err) {
		return fmt.Errorf("%s %w: %w", s.path, ErrDamaged, err)
	}
	return fmt.Errorf("%s %s: %w", step, s.path, err)
}

func isDamage(err error) bool {
	code := sqliteCode(err)
	return code == sqlite3.SQLITE_CORRUPT || code == sqlite3.SQLITE_NOTADB
}
