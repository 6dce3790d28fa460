package store

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/testkit/check"
)

func TestBesideRefusesAFormatThatIsNotThisProgramsOwn(t *testing.T) {
	for version, want := range map[string]string{"0": "is not an Agora store", "1000": "newer Agora"} {
		path := filepath.Join(t.TempDir(), "store.db")
		db, err := Open(t.Context(), path, nil)
		check.OK(t, err)
		defer db.Close()
		check.OK(t, db.Write(Cost{}, func(tx *Tx) error { tx.Exec(SQL("PRAGMA user_version = " + version)); return nil }))
		if _, err := Open(t.Context(), path, &Options{Beside: true}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("format %s: %v, want %q", version, err, want)
		}
	}
}

func TestOnlyTheHolderOfTheFileIsAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "store.db")
	for _, beside := range []bool{false, true} {
		db, err := Open(t.Context(), path, &Options{Beside: beside})
		check.OK(t, err)
		defer db.Close()
		if db.Alone() == beside {
			t.Errorf("with Beside %t, Alone = %t", beside, db.Alone())
		}
	}
}
