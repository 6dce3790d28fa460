package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agora/agora/pkg/testkit/check"
)

func contents(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	check.OK(t, err)
	return data
}

func oddPath(t *testing.T) string {
	dir := filepath.Join(t.TempDir(), "数据 #1 '100%")
	check.OK(t, os.Mkdir(dir, 0o700))
	return filepath.Join(dir, "store.db")
}

// stopped returns the path of a store whose server has shut down.
func stopped(t *testing.T, names ...string) string {
	path := oddPath(t)
	db := open(t, path)
	for _, name := range names {
		check.OK(t, put(db, name))
	}
	check.OK(t, db.Close())
	return path
}

// killed returns the path of a store as kill -9 leaves it: "folded" is in the
// file, and "logged" is only in its log.
func killed(t *testing.T) string {
	live, path := stopped(t, "folded"), oddPath(t)
	db := open(t, live)
	check.OK(t, put(db, "logged"))
	for _, suffix := range []string{"", "-wal"} {
		check.OK(t, os.WriteFile(path+suffix, contents(t, live+suffix), 0o600))
	}
	check.OK(t, db.Close())
	if bytes.Contains(contents(t, path), []byte("logged")) {
		t.Fatal("the log was folded in")
	}
	return path
}

func backupOf(t *testing.T, path string) string {
	t.Helper()
	dest := filepath.Join(filepath.Dir(oddPath(t)), "backup.db")
	_, err := Backup(t.Context(), path, dest)
	check.OK(t, err)
	return dest
}

// holds checks what a server finds at path.
func holds(t *testing.T, path string, names ...string) {
	t.Helper()
	db := open(t, path)
	wantNames(t, db, names...)
	check.OK(t, db.Close())
}

// folder returns the files beside path that hold data, by name.
func folder(t *testing.T, path string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(filepath.Dir(path))
	check.OK(t, err)
	files := map[string]string{}
	for _, entry := range entries {
		if entry.IsDir() {
			files[entry.Name()] = "a folder"
		} else if data := contents(t, filepath.Join(filepath.Dir(path), entry.Name())); len(data) > 0 && !strings.HasSuffix(entry.Name(), "-shm") {
			files[entry.Name()] = string(data)
		}
	}
	return files
}

// untouched checks, when the test ends, that the folder of path is as it is now.
func untouched(t *testing.T, path string) {
	before := folder(t, path)
	t.Cleanup(func() {
		if diff := cmp.Diff(before, folder(t, path)); diff != "" {
			t.Errorf("the folder of %s changed:\n%.500s", path, diff)
		}
	})
}

func rewrite(t *testing.T, path string, change func([]byte) []byte) {
	check.OK(t, os.WriteFile(path, change(contents(t, path)), 0o600))
}

// spoilers turn a store that holds "a name" into a file that nothing may be made from.
var spoilers = map[string]struct {
	spoil func(t *testing.T, path string)
	want  error
}{
	"missing": {func(t *testing.T, path string) { check.OK(t, os.Remove(path)) }, ErrNoStore},
	"empty":   {func(t *testing.T, path string) { check.OK(t, os.Truncate(path, 0)) }, ErrNoStore},
	"foreign": {func(t *testing.T, path string) { execOn(t, path, `PRAGMA application_id = 7`) }, ErrNoStore},
	"cut short": {func(t *testing.T, path string) {
		rewrite(t, path, func(data []byte) []byte { return data[:len(data)/2] })
	}, ErrDamaged},
	"at odds with its index": {func(t *testing.T, path string) {
		rewrite(t, path, func(data []byte) []byte { return bytes.Replace(data, []byte("a name"), []byte("b name"), 1) })
	}, ErrDamaged},
}

func TestBackupReadsTheLogAndWritesOneFile(t *testing.T) {
	path := killed(t)
	untouched(t, path)
	dest := filepath.Join(t.TempDir(), "backup.db")
	size, err := Backup(t.Context(), path, dest)
	check.OK(t, err)
	entries, err := os.ReadDir(filepath.Dir(dest))
	check.OK(t, err)
	info, err := os.Stat(dest)
	check.OK(t, err)
	if len(entries) != 1 || info.Size() != size || (runtime.GOOS != "windows" && info.Mode() != 0o600) {
		t.Fatalf("wrote %v; %s has %d bytes and mode %s, and %d were reported", entries, dest, info.Size(), info.Mode(), size)
	}
	holds(t, dest, "folded", "logged")
}

func TestBackupNeverMigrates(t *testing.T) {
	for _, version := range []int{0, 999} {
		path := stopped(t)
		execOn(t, path, fmt.Sprint("PRAGMA user_version = ", version))
		untouched(t, path)
		saved, err := readSQLite(t.Context(), backupOf(t, path))
		check.OK(t, errors.Join(err, saved.Close()))
		if saved.format.version != version {
			t.Errorf("a store of format %d was saved as format %d", version, saved.format.version)
		}
	}
}

func TestAFailedBackupLeavesNothing(t *testing.T) {
	fails := func(ctx context.Context, t *testing.T, path, dest string, want error) {
		t.Helper()
		untouched(t, path)
		untouched(t, dest)
		if _, err := Backup(ctx, path, dest); !errors.Is(err, want) {
			t.Fatalf("Backup = %v, want %v", err, want)
		}
	}
	for name, c := range spoilers {
		t.Run(name, func(t *testing.T) {
			path := stopped(t, "a name")
			c.spoil(t, path)
			fails(t.Context(), t, path, oddPath(t), c.want)
		})
	}
	t.Run("the name is taken", func(t *testing.T) {
		fails(t.Context(), t, stopped(t, "new"), stopped(t, "old"), fs.ErrExist)
	})
	t.Run("cancelled", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		fails(ctx, t, stopped(t), oddPath(t), context.Canceled)
	})
}

func TestANameTakenDuringABackupIsNotOverwritten(t *testing.T) {
	snapshot, dest := stopped(t, "new"), stopped(t, "old")
	untouched(t, dest)
	if err := addName(snapshot, dest); !errors.Is(err, fs.ErrExist) {
		t.Fatalf("addName = %v", err)
	}
}
