package store

import (
	"context"
	"database/sql"
	"errors"
	"runtime"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// sqliteEngine has one connection that writes and a pool that reads.
type sqliteEngine struct {
	fileLock *flock.Flock // nil beside a server

	readers   *sql.DB
	readStmts sync.Map // *Statement to *sql.Stmt

	writers    *sql.DB
	writer     *sql.Conn
	writeStmts map[*Statement]*sql.Stmt
	failure    error // of the open transaction

	checkpoints *checkpointer // nil beside a server
}

// The pragmas of every connection that writes to the files.
const (
	syncAlways = "synchronous(FULL)"
	syncFully  = "fullfsync(ON)" // on macOS a plain sync stops at the drive's cache
)

func openSQLite(ctx context.Context, path string, beside bool) (_ *sqliteEngine, err error) {
	var lock *flock.Flock
	if beside {
		path, err = findSQLite(ctx, path)
	} else {
		path, lock, err = lockSQLite(path)
	}
	if err != nil {
		return nil, err
	}
	// As durable as fsync, without also syncing the file's timestamps. Some systems lack it.
	_, _ = sqlite.Fdatasync(true)
	e := &sqliteEngine{fileLock: lock, writeStmts: map[*Statement]*sql.Stmt{}}
	defer func() {
		if err != nil {
			_ = e.close()
		}
	}()
	if e.readers, err = sql.Open("sqlite", sqliteDSN(path, "ro")); err != nil {
		return nil, err
	}
	poolSize := min(2*runtime.GOMAXPROCS(0), 16)
	e.readers.SetMaxOpenConns(poolSize)
	e.readers.SetMaxIdleConns(poolSize)
	if e.writers, err = sql.Open("sqlite", sqliteDSN(path, "rw", syncAlways, syncFully,
		"temp_store(MEMORY)",
		"cache_size(-32768)",
		"wal_autocheckpoint(15000)", // in case the checkpointer falls behind
		"journal_size_limit(67108864)",
	)); err != nil {
		return nil, err
	}
	if err := migrateSQLite(ctx, path, e.readers, e.writers); err != nil {
		return nil, err
	}
	if e.writer, err = e.writers.Conn(ctx); err != nil {
		return nil, err
	}
	if !beside {
		if e.checkpoints, err = startCheckpointer(path); err != nil {
			return nil, err
		}
	}
	return e, nil
}

// close lets the writer go last, so that it folds the log into the file. After
// a failed sync the readers do, which leaves the whole log for the next start.
func (e *sqliteEngine) close() error {
	var errs []error
	var keepLog bool
	if e.checkpoints != nil {
		errs = append(errs, e.checkpoints.stop())
		keepLog = e.checkpoints.failure.Load() != nil
	}
	if e.readers != nil && !keepLog {
		errs = append(errs, e.readers.Close())
	}
	if e.writer != nil {
		errs = append(errs, e.writer.Close())
	}
	if e.writers != nil {
		errs = append(errs, e.writers.Close())
	}
	if keepLog {
		errs = append(errs, e.readers.Close())
	}
	if e.checkpoints != nil {
		errs = append(errs, e.checkpoints.file.Close())
	}
	if e.fileLock != nil {
		errs = append(errs, e.fileLock.Unlock())
	}
	return errors.Join(errs...)
}

func (e *sqliteEngine) now() time.Time { return time.Now() }

func sqliteCode(err error) int {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code() & 0xff
	}
	return sqlite3.SQLITE_OK
}

func (e *sqliteEngine) unavailable(err error) string {
	switch sqliteCode(err) {
	case sqlite3.SQLITE_FULL:
		return "its disk is full"
	case sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY:
		return "its disk is full or cannot be written"
	case sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED:
		return "another program has locked its database"
	case sqlite3.SQLITE_NOMEM:
		return "it is out of memory"
	}
	return ""
}

func (e *sqliteEngine) query(ctx context.Context, s *Statement, scan ScanFunc, args []any) error {
	stmt, ok := e.readStmts.Load(s)
	if !ok {
		prepared, err := e.readers.PrepareContext(ctx, s.sqlite)
		if err != nil {
			return err
		}
		var raced bool
		if stmt, raced = e.readStmts.LoadOrStore(s, prepared); raced {
			prepared.Close()
		}
	}
	return querySQLite(stmt.(*sql.Stmt), scan, args)
}

func querySQLite(stmt *sql.Stmt, scan ScanFunc, args []any) error {
	rows, err := stmt.Query(args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	return scanAll(rows, scan)
}

var (
	beginImmediate = SQL(`BEGIN IMMEDIATE`)
	commit         = SQL(`COMMIT`)
	rollback       = SQL(`ROLLBACK`)
)

// begin starts a transaction in which statements run as they are queued, since
// there is no trip to save.
func (e *sqliteEngine) begin() (transaction, error) {
	if e.checkpoints != nil {
		if finish, err := e.checkpoints.beforeCommit(); err != nil {
			return nil, err
		} else if finish {
			_ = e.resume(checkpoint) // after a failure the log is still whole
		}
	}
	e.failure = nil
	e.queue(beginImmediate, nil, nil)
	return e, e.failure
}

// prepare returns nil if the transaction has failed.
func (e *sqliteEngine) prepare(s *Statement) *sql.Stmt {
	if e.failure != nil {
		return nil
	}
	stmt := e.writeStmts[s]
	if stmt == nil {
		if stmt, e.failure = e.writer.PrepareContext(context.Background(), s.sqlite); e.failure != nil {
			return nil
		}
		e.writeStmts[s] = stmt
	}
	return stmt
}

func (e *sqliteEngine) queue(s *Statement, scan ScanFunc, args []any) {
	switch stmt := e.prepare(s); {
	case stmt == nil:
	case scan == nil:
		_, e.failure = stmt.Exec(args...)
	default:
		e.failure = querySQLite(stmt, scan, args)
	}
}

// insert avoids RETURNING, which costs SQLite a temporary table.
func (e *sqliteEngine) insert(s *Statement, seq *int64, args []any) {
	stmt := e.prepare(s)
	if stmt == nil {
		return
	}
	var result sql.Result
	if result, e.failure = stmt.Exec(args...); e.failure != nil {
		return
	}
	if inserted, _ := result.RowsAffected(); inserted > 0 {
		*seq, e.failure = result.LastInsertId()
	}
}

func (e *sqliteEngine) sync() error { return e.failure }

func (e *sqliteEngine) screen(*Statement, []any) {}

func (e *sqliteEngine) resume(s *Statement) error {
	e.failure = nil
	e.queue(s, nil, nil)
	return e.failure
}

// lock has nothing to do, since SQLite has one writer at a time.
func (e *sqliteEngine) lock(string) {}

func (e *sqliteEngine) alone() bool { return e.fileLock != nil }

func (e *sqliteEngine) deadlocked(error) bool { return false }

func (e *sqliteEngine) commit([]publication) (inDoubt bool, err error) {
	if e.failure != nil {
		return false, e.failure
	}
	e.queue(commit, nil, nil)
	return e.failure != nil, e.failure
}

// rollback ignores its error: after some failures SQLite has rolled back already.
func (e *sqliteEngine) rollback() {
	e.failure = nil
	e.queue(rollback, nil, nil)
}
