package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/agora/agora/pkg/agora"
)

// postgresTx sends its queued statements in one trip.
type postgresTx struct {
	engine  *postgresEngine
	pending pgx.Batch
	// The latest uses, all of one statement, are not in pending yet.
	latest  *Statement
	uses    []use
	failure error
	locked  map[string]struct{} // names, up to maxNamedLocks
}

// errMigrated stops a server whose rules no longer fit the tables.
var errMigrated error = agora.Errorf(agora.ErrUnavailable, "a newer Agora has migrated the database; upgrade this server")

// begin reads the database's clock. That first trip also finds out whether the
// connection has died since the last commit, while trying again is still safe.
func (e *postgresEngine) begin() (transaction, error) {
	if !e.writer.IsClosed() {
		if tx, err := e.beginOnWriter(); err == nil {
			return tx, nil
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), roundTripLimit)
	defer cancel()
	conn, err := pgx.ConnectConfig(ctx, e.config)
	if err != nil {
		return nil, err
	}
	e.writer = conn
	return e.beginOnWriter()
}

func (e *postgresEngine) beginOnWriter() (transaction, error) {
	tx := &postgresTx{engine: e}
	tx.pending.Queue(`BEGIN`)
	tx.pending.Queue(selectClock).QueryRow(e.readClock)
	tx.pending.Queue(`SELECT version FROM agora_schema`).QueryRow(func(row pgx.Row) error {
		var version int
		if err := row.Scan(&version); err != nil || version == len(migrations()) {
			return err
		}
		return errMigrated
	})
	if e.lockAllFirst {
		tx.queue(lockAll, nil, []any{e.channel})
	}
	err := tx.sync()
	if err != nil {
		hangUp(e.writer)
	}
	return tx, err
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
	batch := tx.pending
	tx.pending = pgx.Batch{}
	if tx.failure == nil && batch.Len() > 0 {
		ctx, cancel := context.WithTimeout(context.Background(), roundTripLimit)
		defer cancel()
		writer := tx.engine.writer.PgConn().PID()
		defer time.AfterFunc(frozenAfter, func() { tx.engine.evictFrozen(ctx, writer) }).Stop()
		tx.failure = tx.engine.writer.SendBatch(ctx, &batch).Close()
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
	writer := tx.engine.writer
	description, err := writer.Prepare(ctx, s.postgres, s.postgres) // a trip only the first time
	if tx.failure = err; err == nil {
		tx.failure = new(pgx.ExtendedQueryBuilder).Build(writer.TypeMap(), description, args)
	}
}

func (tx *postgresTx) resume(s *Statement) error {
	ctx, cancel := context.WithTimeout(context.Background(), roundTripLimit)
	defer cancel()
	_, tx.failure = tx.engine.writer.Exec(ctx, s.postgres)
	return tx.failure
}

func (tx *postgresTx) commit(news []publication) error {
	defer tx.noteDeadlock()
	if len(news) > 0 {
		tx.queue(notify, nil, []any{tx.engine.channel, tx.engine.payloads(news)})
	}
	tx.queue(commit, nil, nil)
	return tx.sync()
}

func (tx *postgresTx) rollback() {
	tx.noteDeadlock()
	ctx, cancel := context.WithTimeout(context.Background(), roundTripLimit)
	defer cancel()
	if _, err := tx.engine.writer.Exec(ctx, `ROLLBACK`); err != nil || sqlState(tx.failure) == readOnly {
		// A session stays read-only, as on a former primary, however the database changes.
		hangUp(tx.engine.writer)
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
