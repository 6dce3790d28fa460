package store

import (
	"bytes"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/testkit/check"
)

func restore(t *testing.T, backup, path string) (kept string) {
	t.Helper()
	kept, err := Restore(t.Context(), backup, path)
	check.OK(t, err)
	return kept
}

func TestRestoreKeepsAKilledServersCommitsApart(t *testing.T) {
	backup, path := backupOf(t, stopped(t, "saved")), killed(t)
	untouched(t, backup)
	kept := restore(t, backup, path)
	holds(t, path, "saved")

	// Restoring what was kept undoes it, and within the same second needs another name.
	keptNext := restore(t, kept, path)
	holds(t, path, "folded", "logged")
	holds(t, kept, "folded", "logged")
	holds(t, keptNext, "saved")
	if files := folder(t, path); len(files) != 3 {
		t.Errorf("the folder has %d files, want the store and two that were kept", len(files))
	}
}

func TestRestoreReplacesAStoreThatCannotBeOpened(t *testing.T) {
	backup := backupOf(t, stopped(t, "saved"))
	for name, c := range spoilers {
		t.Run(name, func(t *testing.T) {
			path := stopped(t, "a name")
			c.spoil(t, path)
			log := contents(t, killed(t)+"-wal")
			check.OK(t, os.WriteFile(path+"-wal", log, 0o600))
			kept := restore(t, backup, path)
			holds(t, path, "saved")
			if !strings.Contains(folder(t, path)[filepath.Base(kept)]+folder(t, path)[filepath.Base(kept)+"-wal"], "logged") {
				t.Error("what was in the log is gone")
			}
		})
	}
}

func TestRestoreMakesAStoreWhereThereIsNone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new home", "store.db")
	if kept := restore(t, killed(t), path); kept != "" {
		t.Errorf("kept %s", kept)
	}
	holds(t, path, "folded", "logged")
}

func TestRestoreFollowsALink(t *testing.T) {
	path, link := killed(t), filepath.Join(t.TempDir(), "link.db")
	check.OK(t, os.Symlink(path, link))
	restore(t, stopped(t, "saved"), link)
	holds(t, path, "saved")
}

func TestACrashDuringARestoreLeavesAWholeStore(t *testing.T) {
	t.Run("with hard links", crashAfterEachStep)
	t.Run("without", func(t *testing.T) {
		hardLink = func(_, _ string) error { return errors.ErrUnsupported }
		defer func() { hardLink = os.Link }()
		crashAfterEachStep(t)
	})
}

func crashAfterEachStep(t *testing.T) {
	backup := backupOf(t, stopped(t, "saved"))
	all := len(new(replacement).steps())
	for done := range all + 1 {
		swap := replacement{path: killed(t)}
		swap.next = filepath.Join(swap.path+".restoring", "snapshot")
		check.OK(t, os.Mkdir(filepath.Dir(swap.next), 0o700))
		check.OK(t, os.WriteFile(swap.next, contents(t, backup), 0o600))
		for _, step := range swap.steps()[:done] {
			check.OK(t, step())
		}
		if done == all {
			holds(t, swap.path, "saved")
			continue
		}
		holds(t, swap.path, "folded", "logged")
		holds(t, restore(t, backup, swap.path), "folded", "logged")
		holds(t, swap.path, "saved")
	}
}

func TestARefusedRestoreChangesNothing(t *testing.T) {
	refused := func(t *testing.T, backup, path, want string) {
		t.Helper()
		untouched(t, path)
		if _, err := Restore(t.Context(), backup, path); err == nil || !strings.Contains(err.Error(), want) {
			t.Fatalf("Restore = %v, want %q", err, want)
		}
	}
	for name, c := range spoilers {
		t.Run(name, func(t *testing.T) {
			backup := backupOf(t, stopped(t, "a name"))
			c.spoil(t, backup)
			refused(t, backup, killed(t), c.want.Error())
		})
	}
	t.Run("newer", func(t *testing.T) {
		backup := stopped(t)
		execOn(t, backup, `PRAGMA user_version = 999`)
		refused(t, backup, killed(t), "newer Agora (format 999")
	})
	t.Run("onto itself", func(t *testing.T) {
		path := killed(t)
		refused(t, path, path, "the store itself")
	})
	t.Run("under a server", func(t *testing.T) {
		path, link := stopped(t), filepath.Join(t.TempDir(), "link.db")
		check.OK(t, os.Symlink(path, link))
		open(t, path)
		refused(t, stopped(t), path, "in use by a server")
		refused(t, stopped(t), link, "in use by a server")
	})
	t.Run("under a reader", func(t *testing.T) {
		path := killed(t)
		reader, err := sql.Open("sqlite", sqliteDSN(path, "ro"))
		check.OK(t, err)
		defer reader.Close()
		check.OK(t, reader.QueryRow(`SELECT count(*) FROM sessions`).Scan(new(int)))
		if _, err := Restore(t.Context(), stopped(t), path); !errors.Is(err, ErrInUse) {
			t.Fatalf("Restore = %v", err)
		}
		if files := folder(t, path); len(files) != 2 || !bytes.Contains(contents(t, path+"-wal"), []byte("logged")) {
			t.Errorf("the folder has %d files, want the store and its log", len(files))
		}
	})
}
