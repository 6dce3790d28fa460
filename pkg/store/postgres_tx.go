package store

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// postgresTx sends its queued statements in one trip.
type postgresTx struct {
	engine  *postgresEngine
	pending pgx.Batch
	failure error
}

// begin reads the database's clock. That first trip also finds out whether the
// connection has died since the last commit, while trying again is still safe.
func (e *postgresEngine) begin() (transaction, error) {
	if !e.writer.IsClosed() {
		if tx, err := e.beginOnWriter(); err == nil {
			return tx, nil
		}
		hangUp(e.writer)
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
	return tx, tx.sync()
}

func (tx *postgresTx) queue(s *Statement, scan ScanFunc, args []any) {
	if queued := tx.pending.Queue(s.postgres, args...); scan != nil {
		queued.Query(func(rows pgx.Rows) error { return scanAll(rows, scan) })
	}
}

func (tx *postgresTx) insert(s *Statement, seq *int64, args []any) {
	tx.queue(&Statement{postgres: s.postgres + ` RETURNING seq`}, Into(seq), args)
}

func (tx *postgresTx) lock(name string) {
	tx.pending.Queue(`SELECT pg_advisory_xact_lock(hashtextextended($1, 0))`, tx.engine.channel+name)
}

func (tx *postgresTx) sync() error {
	batch := tx.pending
	tx.pending = pgx.Batch{}
	if tx.failure == nil && batch.Len() > 0 {
		ctx, cancel := context.WithTimeout(context.Background(), roundTripLimit)
		defer cancel()
		tx.failure = tx.engine.writer.SendBatch(ctx, &batch).Close()
	}
	return tx.failure
}

func (tx *postgresTx) commit(news []publication) error {
	if len(news) > 0 {
		tx.pending.Queue(`SELECT pg_notify($1, unnest($2::text[]))`, tx.engine.channel, tx.engine.payloads(news))
	}
	tx.pending.Queue(`COMMIT`)
	return tx.sync()
}

func (tx *postgresTx) rollback() {
	ctx, cancel := context.WithTimeout(context.Background(), roundTripLimit)
	defer cancel()
	if _, err := tx.engine.writer.Exec(ctx, `ROLLBACK`); err != nil {
		hangUp(tx.engine.writer)
	}
}
