package store

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/agora/agora/pkg/agora"
)

// postgresWriter is the connection of one committer.
type postgresWriter struct {
	engine       *postgresEngine
	conn         *pgx.Conn // replaced by the next transaction while it is nil or closed
	lockAllFirst bool      // in the next transaction
}

// postgresTx sends its queued statements in one trip.
type postgresTx struct {
	*postgresWriter
	pending pgx.Batch
	// The latest uses, all of one statement, are not in pending yet.
	latest  *Statement
	uses    []use
	begun   bool
	failure error
	locked  map[string]struct{} // names, up to maxNamedLocks
}

// errMigrated stops a server whose rules no longer fit the tables.
var errMigrated error = agora.Errorf(agora.ErrUnavailable, "a newer Agora has migrated the database; upgrade this server")

// clockLife is how long commits go by one reading of the database's clock.
const clockLife = 100 * time.Millisecond

// begin sends nothing, unless the clock is due to be read: BEGIN goes with the first statements.
func (w *postgresWriter) begin() (transaction, error) {
	e, tx := w.engine, &postgresTx{postgresWriter: w}
	if w.lockAllFirst {
		tx.queue(lockAll, nil, []any{e.channel})
	}
	if time.Since(e.clock.Load().local) < clockLife {
		return tx, nil
	}
	clock := &pgx.QueuedQuery{SQL: selectClock}
	clock.QueryRow(e.readClock)
	return tx, tx.beginWith([]*pgx.QueuedQuery{clock})
}

// beginWith begins the transaction and runs queries, in one trip. If that fails before
// any of them has answered, the connection may have died since the last commit, and
// trying again is still safe.
func (tx *postgresTx) beginWith(queries []*pgx.QueuedQuery) error {
	if tx.conn != nil && !tx.conn.IsClosed() {
		if err := tx.sendBegin(queries); tx.begun {
			return err
		}
		hangUp(tx.conn)
	}
	ctx, cancel := context.WithTimeout(context.Background(), roundTripLimit)
	defer cancel()
	conn, err := pgx.ConnectConfig(ctx, tx.engine.config)
	if err != nil {
		return err
	}
	tx.conn = conn
	// By itself, since queries that no longer fit the tables would hide the version.
	if err := tx.sendBegin(nil); err != nil {
		hangUp(tx.conn)
		return err
	}
	return tx.send(queries)
}

func (tx *postgresTx) sendBegin(then []*pgx.QueuedQuery) error {
	var batch pgx.Batch
	batch.Queue(`BEGIN`)
	batch.Queue(`SELECT version FROM agora_schema`).QueryRow(func(row pgx.Row) error {
		var version int
		if err := row.Scan(&version); err != nil {
			return err
		}
		if tx.begun = version == len(migrations()); !tx.begun {
			return errMigrated
		}
		return nil
	})
	for _, q := range then {
		batch.Queue(q.SQL, q.Arguments...).Fn = q.Fn // a copy, since sending ties it to the connection
	}
	return tx.send(batch.QueuedQueries)
}

func (tx *postgresTx) send(queries []*pgx.QueuedQuery) error {
	if len(queries) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), roundTripLimit)
	defer cancel()
	writer := tx.conn.PgConn().PID()
	defer time.AfterFunc(frozenAfter, func() { tx.engine.evictFrozen(ctx, writer) }).Stop()
	return tx.conn.SendBatch(ctx, &pgx.Batch{QueuedQueries: queries}).Close()
}

func (tx *postgresTx) queue(s *Statement, scan ScanFunc, args []any) {
	tx.add(s, use{args: args, scan: scan})
}

func (tx *postgresTx) insert(s *Statement, seq *int64, args []any) {
	tx.add(s, use{args: args, seq: seq})
}

func (tx *postgresTx) add(s *Statement, u use) {
	if s != tx.latest || s.bulk == nil {
		tx.endUses()
	}
	tx.latest, tx.uses = s, append(tx.uses, u)
}

func (tx *postgresTx) endUses() {
	if len(tx.uses) > 0 {
		queueUses(&tx.pending, tx.latest, tx.uses)
		tx.uses = nil
	}
}

var notify = SQL(`SELECT pg_notify(?, unnest(?::text[]))`)

func (tx *postgresTx) sync() error {
	tx.endUses()
	queries := tx.pending.QueuedQueries
	tx.pending = pgx.Batch{}
	switch {
	case tx.failure != nil:
	case tx.begun:
		tx.failure = tx.send(queries)
	case len(queries) > 0:
		tx.failure = tx.beginWith(queries)
	}
	return tx.failure
}

// screen encodes args, since pgx hangs up on a batch with one that it cannot.
func (tx *postgresTx) screen(s *Statement, args []any) {
	if tx.failure != nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), roundTripLimit)
	defer cancel()
	writer := tx.conn
	description, err := writer.Prepare(ctx, s.postgres, s.postgres) // a trip only the first time
	if tx.failure = err; err == nil {
		tx.failure = new(pgx.ExtendedQueryBuilder).Build(writer.TypeMap(), description, args)
	}
}

func (tx *postgresTx) resume(s *Statement) error {
	ctx, cancel := context.WithTimeout(context.Background(), roundTripLimit)
	defer cancel()
	_, tx.failure = tx.conn.Exec(ctx, s.postgres)
	return tx.failure
}

// commit goes with the last statements, unless this side has yet to judge an answer.
func (tx *postgresTx) commit(news []publication) (inDoubt bool, err error) {
	defer tx.noteDeadlock()
	if len(news) > 0 {
		tx.queue(notify, nil, []any{tx.engine.channel, tx.engine.payloads(news)})
	}
	tx.endUses()
	if !tx.begun || slices.ContainsFunc(tx.pending.QueuedQueries, func(q *pgx.QueuedQuery) bool { return q.Fn != nil }) {
		tx.failure = catchPanic(tx.sync) // these scans run outside their stage
	}
	if tx.failure != nil || !tx.begun { // with no statement, there is nothing to commit
		return false, tx.failure
	}
	tx.queue(commit, nil, nil)
	err = tx.sync()
	_, unsent := errors.AsType[pgx.ErrPreprocessingBatch](err)
	refusal, refused := errors.AsType[*pgconn.PgError](err)
	undone := unsent || refused && refusal.SeverityUnlocalized == "ERROR"
	return err != nil && !undone, err
}

func (tx *postgresTx) rollback() {
	tx.noteDeadlock()
	if !tx.begun {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), roundTripLimit)
	defer cancel()
	if _, err := tx.conn.Exec(ctx, `ROLLBACK`); err != nil || sqlState(tx.failure) == readOnly {
		// A session stays read-only, as on a former primary, however the database changes.
		hangUp(tx.conn)
	}
}

// frozenAfter is how long another server may hold up this one's writes while the
// database waits for it. It is well under a node's patience with a call.
var frozenAfter = 3 * time.Second

// evictFrozen ends, until ctx does, the sessions of frozen servers that block the
// writer. The database's idle timeout misses one that stopped in the middle of
// receiving a result. Its transaction is rolled back, and it has acknowledged nothing.
func (e *postgresEngine) evictFrozen(ctx context.Context, writer uint32) {
	for tick := time.Tick(frozenAfter / 3); ; {
		_, _ = e.readers.Exec(ctx, `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
			WHERE pid = ANY (pg_blocking_pids($1)) AND application_name = current_setting('application_name')
			AND wait_event_type = 'Client' AND state_change < clock_timestamp() - $2::interval`, int32(writer), frozenAfter)
		select {
		case <-tick:
		case <-ctx.Done():
			return
		}
	}
}
