package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

// applicationID marks a SQLite file as ours. It spells "Agor".
const applicationID = 0x41676f72

// lockSQLite creates the file if need be, takes the lock that keeps other
// servers out, and returns the file's real path.
func lockSQLite(path string) (string, *flock.Flock, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", nil, err
	}
	if f, err := createPrivate(path); err == nil {
		f.Close()
	} else if !errors.Is(err, os.ErrExist) {
		return "", nil, err
	}
	resolved, lock, err := keepServersOut(path)
	if errors.Is(err, ErrInUse) {
		err = fmt.Errorf("%s %w by another server; stop it first, or give this one its own --home or --db", path, ErrInUse)
	}
	if err != nil {
		return "", nil, err
	}
	if err := checkOurs(resolved); err != nil {
		return "", nil, errors.Join(err, lock.Unlock(), os.Remove(lock.Path()))
	}
	return resolved, lock, nil
}

// createPrivate makes a new file for SQLite, which would make it readable by everyone.
func createPrivate(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
}

// keepServersOut takes the lock of [lockSQLite], and returns the file's real
// path. The file may be missing or damaged, and is left alone.
func keepServersOut(path string) (string, *flock.Flock, error) {
	resolved, err := filepath.Abs(path)
	if _, missing := os.Lstat(path); err == nil && missing == nil {
		resolved, err = filepath.EvalSymlinks(resolved)
	}
	if err != nil {
		return "", nil, err
	}
	lock := flock.New(resolved + ".lock")
	if locked, err := lock.TryLock(); err != nil {
		return "", nil, err
	} else if !locked {
		return "", nil, fmt.Errorf("%s %w by a server", path, ErrInUse)
	}
	return resolved, lock, nil
}

// checkOurs accepts an empty file or one of ours. It reads the header itself,
// because SQLite may write to a file that it is only asked to open.
func checkOurs(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	header, err := io.ReadAll(io.LimitReader(f, 100))
	if err != nil || len(header) == 0 {
		return err
	}
	if len(header) < 100 || !strings.HasPrefix(string(header), "SQLite format 3\x00") || binary.BigEndian.Uint32(header[68:]) != applicationID {
		return errForeign(path)
	}
	return nil
}

func sqliteDSN(path, mode string, pragmas ...string) string {
	query := url.Values{"mode": {mode}, "_pragma": append(pragmas, "busy_timeout(10000)")}
	// The slash is for Windows paths, which start with a drive.
	uriPath := "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")
	return (&url.URL{Scheme: "file", Path: uriPath, RawQuery: query.Encode()}).String()
}
