// Package store is the database under the hub: connections, migrations, group
// commit and wake-ups. It knows no rules about what is stored.
//
// Writes go through one committer, which runs everything that is waiting in one
// transaction and syncs once. A write returns only after that commit. On
// PostgreSQL a second one may take the items of a [SplitBatcher].
package store

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/config"
)

// Options adjusts a [DB]. The zero value is right for production.
type Options struct {
	// Skew is added to the store's clock, so that tests can move time.
	Skew func() time.Duration
	// Beside opens a store that a server may be using. It takes no lock, and
	// refuses a store that would have to be created ([ErrNoStore]) or migrated.
	Beside bool
}

// DB is an open store. It is safe for concurrent use.
type DB struct {
	engine    engine
	skew      func() time.Duration
	queue     writeQueue
	second    *secondCommitter // nil on SQLite
	exclusive sync.Mutex       // held by the second committer, and for an exclusive stage
	backlog   backlog
	watches   watchSet
	standbys  standbySet
	stages    atomic.Int32
	upSince   atomic.Int64
	// writeFailed is set by a commit that could not be made, and cleared by Ready.
	writeFailed atomic.Bool

	closed    chan struct{}
	committer sync.WaitGroup
	close     func() error
}

// engine is one kind of database. Only the first committer calls begin.
type engine interface {
	now() time.Time
	query(ctx context.Context, s *Statement, scan ScanFunc, args []any) error
	begin() (transaction, error)
	// unavailable says why err means that the database cannot serve for now, or returns "".
	unavailable(err error) string
	// alone reports whether there is one server, whose transactions shut out all others.
	alone() bool
	// deadlocked reports whether err undid a transaction that may simply be run again.
	deadlocked(err error) bool
	close() error
}

// Open opens the store at location, creating and migrating its tables as needed.
// A SQLite file is locked against other servers; any number may share a
// PostgreSQL database. A database that is not ours, or is newer than this
// program, is refused and left as it is.
func Open(ctx context.Context, location string, opts *Options) (*DB, error) {
	db := &DB{skew: func() time.Duration { return 0 }, closed: make(chan struct{})}
	if opts != nil && opts.Skew != nil {
		db.skew = opts.Skew
	}
	var err error
	beside := opts != nil && opts.Beside
	if config.IsPostgres(location) {
		db.engine, err = openPostgres(ctx, location, beside, &db.watches)
	} else {
		db.engine, err = openSQLite(ctx, location, beside)
	}
	if err != nil {
		return nil, err
	}
	db.close = sync.OnceValue(func() error {
		db.queue.close()
		if db.second != nil {
			db.second.queue.close()
		}
		db.committer.Wait()
		close(db.closed)
		return db.engine.close()
	})
	db.MarkDown()
	db.startCommitter(&db.queue)
	db.startSecond()
	return db, nil
}

// Close commits the writes that are waiting and releases the database. Later
// calls of any method are [ErrClosed].
func (db *DB) Close() error { return db.close() }

// ErrClosed is the [agora.ErrUnavailable] of a store that has been closed.
var ErrClosed error = agora.Errorf(agora.ErrUnavailable, "the server is shutting down")

// Closed is closed once the store is.
func (db *DB) Closed() <-chan struct{} { return db.closed }

// Now reads the store's clock, which decides every lease.
func (db *DB) Now() agora.Time { return agora.TimeOf(db.engine.now().Add(db.skew())) }

// UpSince returns when the store was opened or last seen unable to serve.
func (db *DB) UpSince() agora.Time { return agora.Time(db.upSince.Load()) }

// MarkDown records that the store could not serve until now.
func (db *DB) MarkDown() { db.upSince.Store(int64(db.Now())) }

// Alone reports whether no other server can be using the store.
func (db *DB) Alone() bool { return db.engine.alone() }

// Kind returns "sqlite" or "postgres".
func (db *DB) Kind() string {
	if _, ok := db.engine.(*postgresEngine); ok {
		return "postgres"
	}
	return "sqlite"
}

var (
	readProbe  = SQL(`SELECT at FROM probe`)
	writeProbe = SQL(`INSERT INTO probe (id, at) VALUES (1, ?) ON CONFLICT (id) DO UPDATE SET at = excluded.at`)
)

// Ready returns nil if the store can be read and, as far as is known, written.
// It writes only after a write has failed.
func (db *DB) Ready(ctx context.Context) error {
	if err := db.Reader(ctx).Query(readProbe, Into(new(int64))); err != nil || !db.writeFailed.Load() {
		return err
	}
	return db.Write(Cost{Urgent: true}, func(tx *Tx) error {
		tx.Exec(writeProbe, int64(tx.Now()))
		tx.OnCommit(func() { db.writeFailed.Store(false) })
		return nil
	})
}

// Reader returns a [Querier] of committed data. Each query sees every write
// that returned before it. Queries are short, and run to their end even if ctx
// is cancelled, so that a request caught by a shutdown still gets its answer.
func (db *DB) Reader(ctx context.Context) Querier { return reader{db, context.WithoutCancel(ctx)} }

type reader struct {
	db  *DB
	ctx context.Context
}

func (r reader) Query(s *Statement, scan ScanFunc, args ...any) error {
	return r.db.explain(r.db.engine.query(r.ctx, s, scan, args))
}

// explain turns a failure that will pass into an [agora.ErrUnavailable].
func (db *DB) explain(err error) error {
	if _, explained := errors.AsType[*agora.Error](err); err == nil || explained {
		return err
	}
	select {
	case <-db.closed:
		return ErrClosed
	default:
	}
	reason := db.engine.unavailable(err)
	if reason == "" {
		return err
	}
	db.MarkDown()
	return &agora.Error{Code: agora.ErrUnavailable, Message: "the store is unavailable: " + reason, Cause: err}
}
