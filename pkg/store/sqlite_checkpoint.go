package store

import (
	"database/sql"
	"errors"
	"os"
	"sync"
	"sync/atomic"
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
// Its errors are dropped: the log starts over only once SQLite has copied and synced all of it.
type checkpointer struct {
	conn *sql.DB
	// file is for syncing, which SQLite leaves to the checkpoint that reaches the log's end.
	file *os.File

	commits    int // only the committer uses it
	look       chan struct{}
	nearlyDone atomic.Bool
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
			if c.logPages() >= fullLog && !c.nearlyDone.Load() {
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
		_ = c.file.Sync()
	}
	c.nearlyDone.Store(true)
}

// beforeCommit reports whether the writer should now copy the rest, so that the log starts over.
func (c *checkpointer) beforeCommit() (finish bool) {
	if c.nearlyDone.Swap(false) {
		c.commits = 0
		return true
	}
	if c.commits++; c.commits%commitsPerLook == 0 {
		select {
		case c.look <- struct{}{}:
		default:
		}
	}
	return false
}

// stop leaves the file open: closing it drops this process's locks on the database.
func (c *checkpointer) stop() error {
	close(c.look)
	c.running.Wait()
	return c.conn.Close()
}
