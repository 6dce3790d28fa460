package store

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
)

func TestAFullLogIsCopiedAndStartsOver(t *testing.T) {
	const size = fullLog * 4096 // too little for the writer's own checkpoint
	path := filepath.Join(t.TempDir(), "store.db")
	db := open(t, path)
	check.OK(t, db.Write(Cost{}, func(tx *Tx) error {
		tx.Exec(SQL(`INSERT INTO events (dispatch, last_event, body) VALUES (1, 1, zeroblob(?))`), size)
		return nil
	}))
	var names []string
	check.Eventually(t, "the log starts over", func() bool {
		names = append(names, fmt.Sprintf("%06d", len(names)))
		check.OK(t, put(db, names[len(names)-1]))
		return db.engine.(*sqliteEngine).checkpoints.logPages() < fullLog
	})
	if copied := check.Must(os.Stat(path)).Size(); copied < size {
		t.Fatalf("the file has %d bytes, want at least %d", copied, size)
	}
	wantNames(t, db, names...)
}

func TestAFailedSyncStopsWritesAndKeepsTheLog(t *testing.T) {
	path := filepath.Join(t.TempDir(), "store.db")
	db := open(t, path)
	check.OK(t, put(db, "before"))
	c := db.engine.(*sqliteEngine).checkpoints
	check.OK(t, c.file.Close()) // so that its sync fails
	c.catchUp()
	check.Fails(t, put(db, "refused"), agora.ErrUnavailable, "restart")
	check.Fails(t, db.Ready(t.Context()), agora.ErrUnavailable, "restart")
	wantNames(t, db, "before")

	_ = db.Close()                       // it closes that file again
	check.OK(t, os.Truncate(path, 4096)) // as if the disk had dropped the copied pages
	wantNames(t, open(t, path), "before")
}
