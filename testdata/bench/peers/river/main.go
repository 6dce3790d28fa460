// Command river runs the queue load on River, tuned, with full sync.
package main

import (
	"context"
	"database/sql"
	"flag"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"
	"modernc.org/sqlite"

	"github.com/agora/agora/testdata/bench/queue"
)

const (
	workers = 2000
	// River looks for work this often: seldom under load, for large batches.
	busyFetch, idleFetch = 20 * time.Millisecond, time.Millisecond
)

var poolSize = flag.Int("pool", 16, "connections to the database")

func main() { queue.Program{Start: start, Results: results}.Main() }

func isPostgres(database string) bool { return strings.HasPrefix(database, "postgres") }

func start(ctx context.Context, s queue.Settings, work func(string) string) (queue.Queue, error) {
	if !isPostgres(s.Database) {
		db, err := openSQLite(s.Database)
		if err != nil {
			return nil, err
		}
		return startOn(ctx, riversqlite.New(db), s, work)
	}
	config, err := pgxpool.ParseConfig(s.Database)
	if err != nil {
		return nil, err
	}
	config.MaxConns = int32(*poolSize) //nolint:gosec // a handful
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	return startOn(ctx, riverpgxv5.New(pool), s, work)
}

// openSQLite gives River the driver and the pragmas that Agora has.
func openSQLite(path string) (*sql.DB, error) {
	_, _ = sqlite.Fdatasync(true) // some systems lack it
	db, err := sql.Open("sqlite", path+"?_txlock=immediate&_pragma="+strings.Join([]string{
		"busy_timeout(10000)", "journal_mode(WAL)", "synchronous(FULL)", "fullfsync(ON)",
		"temp_store(MEMORY)", "cache_size(-32768)", "wal_autocheckpoint(10000)",
	}, "&_pragma="))
	if err == nil {
		db.SetMaxOpenConns(*poolSize)
		db.SetMaxIdleConns(*poolSize)
	}
	return db, err
}

type repeat struct {
	Prompt string `json:"prompt"`
}

func (repeat) Kind() string { return "repeat" }

type running[Tx any] struct{ client *river.Client[Tx] }

func startOn[Tx any](ctx context.Context, driver riverdriver.Driver[Tx], s queue.Settings, work func(string) string) (queue.Queue, error) {
	logger := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError}))
	migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Logger: logger})
	if err != nil {
		return nil, err
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return nil, err
	}
	fetch := busyFetch
	if s.Idle {
		fetch = idleFetch
	}
	config := &river.Config{
		Logger: logger, FetchCooldown: fetch, FetchPollInterval: fetch, Workers: river.NewWorkers(),
		Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: workers}},
	}
	river.AddWorker(config.Workers, river.WorkFunc(func(ctx context.Context, job *river.Job[repeat]) error {
		return river.RecordOutput(ctx, work(job.Args.Prompt))
	}))
	client, err := river.NewClient(driver, config)
	if err != nil {
		return nil, err
	}
	return running[Tx]{client}, client.Start(ctx)
}

func (r running[Tx]) Enqueue(ctx context.Context, prompt string) error {
	_, err := r.client.Insert(ctx, repeat{prompt}, nil)
	return err
}

// Settle stops River, which stores its last results at once. Left running, it
// would wait up to 250 ms for more, and a short run would understate its rate.
func (r running[Tx]) Settle(ctx context.Context) error { return r.client.Stop(ctx) }

func results(ctx context.Context, database string, found func(prompt, answer string)) error {
	driver := "sqlite"
	if isPostgres(database) {
		driver = "pgx"
	}
	db, err := sql.Open(driver, database)
	if err != nil {
		return err
	}
	defer db.Close()
	rows, err := db.QueryContext(ctx, `SELECT args ->> 'prompt', metadata ->> 'output' FROM river_job WHERE state = 'completed'`)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var prompt, answer string
		if err := rows.Scan(&prompt, &answer); err != nil {
			return err
		}
		found(prompt, answer)
	}
	return rows.Err()
}
