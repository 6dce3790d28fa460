package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
)

// ErrNotEmpty says that the target of a [Copy] has data.
var ErrNotEmpty = errors.New("is not empty")

// Copy moves the SQLite store at path to the PostgreSQL database at target, and
// returns what it copied. It only reads the store, and keeps servers out of both
// until it is done. Either is refused if it is [ErrInUse].
//
// The rows go in one transaction, so a failure leaves the target with Agora's
// tables at most, and no rows. progress is called as each table's copy goes on,
// one call at a time.
func Copy(ctx context.Context, path, target string, progress func(table Table, copied int64)) ([]Table, error) {
	pool, err := parsePostgres(target)
	if err != nil {
		return nil, err
	}
	source, err := readSQLite(ctx, path)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	_, lock, err := keepServersOut(path)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	if err := checkCurrent(path, source.format); err != nil {
		return nil, err
	}
	tables, err := source.tables(ctx)
	if err != nil {
		return nil, source.explain("read", err)
	}

	name := Describe(target)
	conn, err := pgx.ConnectConfig(ctx, pool.ConnConfig)
	if err != nil {
		return nil, fmt.Errorf("connect to %s: %w", name, err)
	}
	defer hangUp(conn)
	if err := occupyTarget(ctx, conn, name); err != nil {
		return nil, err
	}
	// A commit that was cut short would leave its outcome unknown.
	return tables, pgx.BeginFunc(context.WithoutCancel(ctx), conn, func(tx pgx.Tx) error {
		for _, t := range tables {
			if err := t.claimEmpty(ctx, tx, name); err != nil {
				return err
			}
		}
		for _, t := range tables {
			if err := t.copy(ctx, source, tx, progress); err != nil {
				return source.explain("copy the table "+t.Name+" of", cmp.Or(ctx.Err(), err)) // a cancel can show as a closed connection
			}
		}
		return nil
	})
}

// bulkSettings undo the limits and the plans that suit a server's short queries.
const bulkSettings = `SET idle_in_transaction_session_timeout = 0; SET statement_timeout = 0; SET enable_seqscan = on`

// occupyTarget makes the tables of a database that no server is using. It keeps
// the lock that servers migrate under, so one that starts now waits for the copy.
func occupyTarget(ctx context.Context, conn *pgx.Conn, name string) error {
	if _, err := conn.Exec(ctx, fmt.Sprintf("%s; SELECT pg_advisory_lock(%d)", bulkSettings, applicationID)); err != nil {
		return err
	}
	if err := checkNoServer(ctx, conn, name); err != nil {
		return err
	}
	_, err := migratePostgres(ctx, conn, name)
	return err
}

// checkNoServer knows a server by its application_name, which the same URL gives this connection too.
func checkNoServer(ctx context.Context, conn *pgx.Conn, name string) error {
	// A server's sessions outlive it by a moment.
	for deadline := time.Now().Add(2 * time.Second); ; time.Sleep(50 * time.Millisecond) {
		var sessions int
		var application string
		err := conn.QueryRow(ctx, `SELECT count(*), current_setting('application_name') FROM pg_stat_activity
			WHERE datname = current_database() AND application_name = current_setting('application_name') AND pid <> pg_backend_pid()`,
		).Scan(&sessions, &application)
		if err != nil || sessions == 0 {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("%s %w by a server (%d connections with the application_name %q)", name, ErrInUse, sessions, application)
		}
	}
}
