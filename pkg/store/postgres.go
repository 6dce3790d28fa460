package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/agora/agora/pkg/config"
)

// postgresEngine has a connection for each committer, one that listens for other
// servers' commits, and a pool that reads.
type postgresEngine struct {
	config  *pgx.ConnConfig
	readers *pgxpool.Pool
	clock   atomic.Pointer[clockReading]

	writer, second postgresWriter

	channel string // of notifications; one per schema
	sender  string // marks this server's own
	watches *watchSet

	stopListening context.CancelFunc
	listener      sync.WaitGroup
}

// roundTripLimit ends a call to a database that has vanished without a word.
const roundTripLimit = 20 * time.Second

// sessionSettings apply to every connection.
//
// Each query is written for one index. Plans are cached, and one made while a
// table was small must not scan it for ever after. The idle limit frees the row
// locks of a server that was paused or cut off. An acknowledged write must be on
// disk whatever the database's default.
const sessionSettings = `SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off;
	SET jit = off; SET plan_cache_mode = force_generic_plan; SET default_transaction_isolation = 'read committed';
	SET idle_in_transaction_session_timeout = '10s';
	SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`

// Describe returns location without its password, for messages.
func Describe(location string) string {
	if !config.IsPostgres(location) {
		return location
	}
	u, err := url.Parse(location)
	if err != nil {
		return "postgres://…"
	}
	u.User, u.RawQuery, u.Fragment = nil, "", ""
	return u.String()
}

func parsePostgres(location string) (*pgxpool.Config, error) {
	pool, err := pgxpool.ParseConfig(location)
	if err != nil || config.CheckDB(location) != nil {
		// The parser's message may quote the password.
		return nil, errors.New("the database URL must look like postgres://USER@HOST:5432/NAME?sslmode=require, " +
			"with special characters percent-encoded and any files that it names readable")
	}
	conn := pool.ConnConfig
	if conn.ConnectTimeout == 0 {
		conn.ConnectTimeout = 5 * time.Second
	}
	if conn.RuntimeParams["application_name"] == "" {
		conn.RuntimeParams["application_name"] = "agora"
	}
	conn.AfterConnect = func(ctx context.Context, c *pgconn.PgConn) error { return c.Exec(ctx, sessionSettings).Close() }
	return pool, nil
}

func openPostgres(ctx context.Context, location string, beside bool, watches *watchSet) (_ *postgresEngine, err error) {
	pool, err := parsePostgres(location)
	if err != nil {
		return nil, err
	}
	e := &postgresEngine{config: pool.ConnConfig, sender: rand.Text(), watches: watches}
	e.writer.engine, e.second.engine = e, e
	if e.writer.conn, err = pgx.ConnectConfig(ctx, e.config); err != nil {
		return nil, fmt.Errorf("connect to %s: %w", Describe(location), err)
	}
	defer func() {
		if err != nil {
			hangUp(e.writer.conn)
		}
	}()
	prepare := migratePostgres
	if beside {
		prepare = findPostgres
	}
	if e.channel, err = prepare(ctx, e.writer.conn, Describe(location)); err != nil {
		return nil, err
	}
	if err := e.readClock(e.writer.conn.QueryRow(ctx, selectClock)); err != nil {
		return nil, err
	}
	if e.readers, err = pgxpool.NewWithConfig(ctx, pool); err != nil {
		return nil, err
	}
	listening, stop := context.WithCancel(context.WithoutCancel(ctx))
	e.stopListening = stop
	e.listener.Go(func() { e.listenLoop(listening) })
	return e, nil
}

func hangUp(conn *pgx.Conn) {
	if conn != nil {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = conn.Close(ctx) // it is closed either way
	}
}

func (e *postgresEngine) close() error {
	e.stopListening()
	e.listener.Wait()
	e.readers.Close()
	hangUp(e.writer.conn)
	hangUp(e.second.conn)
	return nil
}

func (e *postgresEngine) begin() (transaction, error) { return e.writer.begin() }

// clockReading ties the database's clock to this process's monotonic one, so
// that the machine's own time of day never counts.
type clockReading struct{ database, local time.Time }

const selectClock = `SELECT clock_timestamp()`

func (e *postgresEngine) readClock(row pgx.Row) error {
	var database time.Time
	if err := row.Scan(&database); err != nil {
		return err
	}
	e.clock.Store(&clockReading{database, time.Now()})
	return nil
}

func (e *postgresEngine) now() time.Time {
	reading := e.clock.Load()
	return reading.database.Add(time.Since(reading.local))
}

func (e *postgresEngine) query(ctx context.Context, s *Statement, scan ScanFunc, args []any) (err error) {
	ctx, cancel := context.WithTimeout(ctx, roundTripLimit)
	defer cancel()
	defer func() {
		if err != nil && e.unavailable(err) != "" {
			e.readers.Reset() // or each pooled connection would fail one more request
		}
	}()
	rows, err := e.readers.Query(ctx, s.postgres, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	return scanAll(rows, scan)
}

const readOnly = "25006"

func sqlState(err error) string {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code
	}
	return ""
}

func (e *postgresEngine) alone() bool { return false }

func (e *postgresEngine) deadlocked(err error) bool { return sqlState(err) == "40P01" }

func (e *postgresEngine) unavailable(err error) string {
	_, cannotConnect := errors.AsType[*pgconn.ConnectError](err)
	_, network := errors.AsType[net.Error](err)
	switch state := sqlState(err); {
	case state == "53100":
		return "its disk is full"
	case state == readOnly:
		return "its database is read-only"
	case strings.HasPrefix(state, "53"), strings.HasPrefix(state, "58"):
		return "its database is out of resources"
	case cannotConnect, network, errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, pgconn.ErrConnClosed),
		strings.HasPrefix(state, "08"), strings.HasPrefix(state, "57"), state == "25P03", state == "55P03":
		return "its database is not answering"
	}
	return ""
}
