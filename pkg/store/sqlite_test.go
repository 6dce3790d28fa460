package store

import (
	"bytes"
	"database/sql"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/testkit/check"
)

func execOn(t *testing.T, path, script string) {
	t.Helper()
	db, err := sql.Open("sqlite", sqliteDSN(path, "rwc"))
	if err == nil {
		defer db.Close()
		_, err = db.Exec(script)
	}
	check.OK(t, err)
}

func TestFilesThatAreRefusedStayUntouched(t *testing.T) {
	for name, c := range map[string]struct {
		make func(t *testing.T, path string)
		want string
	}{
		"another program's": {func(t *testing.T, path string) {
			execOn(t, path, `PRAGMA journal_mode = WAL; CREATE TABLE tasks (id TEXT); INSERT INTO tasks VALUES ('x')`)
		}, "not an Agora store"},
		"not a database": {func(t *testing.T, path string) {
			check.OK(t, os.WriteFile(path, []byte("notes"), 0o600))
		}, "not an Agora store"},
		"from other migrations": {func(t *testing.T, path string) {
			open(t, path).Close()
			execOn(t, path, `UPDATE agora_schema SET checksums = checksums || '0'`)
		}, "with other tables"},
		"from before checksums": {func(t *testing.T, path string) {
			open(t, path).Close()
			execOn(t, path, `DROP TABLE agora_schema; PRAGMA user_version = 1`)
		}, "with other tables (migration 1 differs)"},
		"newer": {func(t *testing.T, path string) {
			open(t, path).Close()
			execOn(t, path, `PRAGMA user_version = 999`)
		}, "newer Agora (format 999"},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "store.db")
			c.make(t, path)
			before, _ := os.ReadFile(path)
			_, err := Open(t.Context(), path, nil)
			if err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), "agora start --db") {
				t.Fatalf("Open = %v, want %q and the command that works", err, c.want)
			}
			if after, _ := os.ReadFile(path); !bytes.Equal(before, after) {
				t.Fatal("the file was changed")
			}
		})
	}
}

func TestAChecksumCoversWhatADatabaseRuns(t *testing.T) {
	const script = "CREATE TABLE t (a TEXT);\n"
	for edited, same := range map[string]bool{
		"-- A table.\r\nCREATE  TABLE t\r\n (a TEXT); -- of text\r\n": true,
		"CREATE TABLE t (b TEXT);\n":                                  false,
		script + "-- postgres: ANALYZE t;\n":                          false,
	} {
		if got := checksum(edited) == checksum(script); got != same {
			t.Errorf("%q has the same checksum: %v", edited, got)
		}
	}
}

func TestOneServerHoldsAFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "数据 #1 ?100%", "store.db")
	db := open(t, path)
	check.OK(t, put(db, "kept"))
	link := filepath.Join(t.TempDir(), "link.db")
	check.OK(t, os.Symlink(path, link))
	for _, name := range []string{path, link} {
		if _, err := Open(t.Context(), name, nil); err == nil || !strings.Contains(err.Error(), "another server") {
			t.Fatalf("second Open(%s) = %v", name, err)
		}
	}
	for _, suffix := range []string{"", "-wal"} {
		if info, err := os.Stat(path + suffix); err != nil || (runtime.GOOS != "windows" && info.Mode().Perm() != 0o600) {
			t.Fatalf("store.db%s is not owner-only: %v, %v", suffix, info, err)
		}
	}
	db.Close()
	wantNames(t, open(t, path), "kept")
}

func TestCommitsAreSynced(t *testing.T) {
	const full = 2
	var synchronous int
	var journal string
	err := openTemp(t).Write(Cost{}, func(tx *Tx) error {
		tx.Fetch(SQL(`PRAGMA synchronous`), Into(&synchronous))
		return tx.Query(SQL(`PRAGMA journal_mode`), Into(&journal))
	})
	if err != nil || synchronous != full || journal != "wal" {
		t.Fatalf("synchronous = %d, journal_mode = %s, %v", synchronous, journal, err)
	}
}
