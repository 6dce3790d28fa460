package store

import (
	"database/sql"
	"errors"
	"os"
	"sync"
	"sync/atomic"

	"github.com/agora/agora/pkg/agora"
)

const (
	// fullLog is how many pages the write-ahead log holds before they are copied to the file.
	fullLog = 10000
	// commitsPerLook is how often the log is measured.
	commitsPerLook = 16
)

// checkpointer copies a full log to the database file while commits go on, and leaves
// the writer only the last few pages. SQLite's own checkpoint would stop them all meanwhile.
//
// SQLite's errors are dropped, since it copies those pages again. A failed sync is final:
// the system may have thrown away pages that SQLite counts as copied, so only the log has them.
type checkpointer struct {
	conn *sql.DB
	// file is for syncing, which SQLite leaves to the checkpoint that reaches the log's end.
	file *os.File

	commits    int // only the committer uses it
	look       chan struct{}
	nearlyDone atomic.Bool
	failure    atomic.Pointer[agora.Error] // of a sync
	running    sync.WaitGroup
}

func startCheckpointer(path string) (*checkpointer, error) {
	conn, err := sql.Open("sqlite", sqliteDSN(path, "rw", syncAlways, syncFully))
	if err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	c := &checkpointer{conn: conn, file: file, look: make(chan struct{}, 1)}
	c.running.Go(func() {
		for range c.look {
			if c.logPages() >= fullLog && !c.nearlyDone.Load() && c.failure.Load() == nil {
				c.catchUp()
			}
		}
	})
	return c, nil
}

func (c *checkpointer) logPages() (pages int) {
	_ = c.conn.QueryRow(`PRAGMA wal_checkpoint(NOOP)`).Scan(new(int), &pages, new(int))
	return pages
}

var checkpoint = SQL(`PRAGMA wal_checkpoint(PASSIVE)`)

// catchUp takes several passes, each over what was committed during the one before.
func (c *checkpointer) catchUp() {
	const passes = 3
	for range passes {
		_, _ = c.conn.Exec(checkpoint.sqlite)
		if err := c.file.Sync(); err != nil {
			c.failure.Store(&agora.Error{Code: agora.ErrUnavailable, Cause: err,
				Message: "the store is unavailable: its disk failed a sync; check the disk, and restart the server"})
			return
		}
	}
	c.nearlyDone.Store(true)
}

// beforeCommit reports whether the writer should now copy the rest, so that the log starts over.
// After an error it must not write, which could start the log over too.
func (c *checkpointer) beforeCommit() (finish bool, err error) {
	if failure := c.failure.Load(); failure != nil {
		return false, failure
	}
	if c.nearlyDone.Swap(false) {
		c.commits = 0
		return true, nil
	}
	if c.commits++; c.commits%commitsPerLook == 0 {
		select {
		case c.look <- struct{}{}:
		default:
		}
	}
	return false, nil
}

// stop leaves the file open: closing it drops this process's locks on the database.
func (c *checkpointer) stop() error {
	close(c.look)
	c.running.Wait()
	return c.conn.Close()
}
