package main

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"path/filepath"
	"strings"

	_ "github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite"

	"github.com/agora/agora/pkg/testkit/postgres"
)

// dialect is what differs between the databases. An empty script is skipped.
type dialect struct {
	kind, driver string
	create       func(dir string) (location string, drop func(), err error)
	uuid         string // an expression for a random one
	// keepUnanalyzed stops statistics from being gathered, until analyze.
	keepUnanalyzed, analyze string
	beforeCopy, afterCopy   string
}

var sqliteDialect = &dialect{
	kind: "sqlite", driver: "sqlite",
	create: func(dir string) (string, func(), error) { return filepath.Join(dir, "store.db"), nil, nil },
	uuid: `lower(hex(randomblob(4)) || '-' || hex(randomblob(2)) || '-' || hex(randomblob(2)) || '-' ||
		hex(randomblob(2)) || '-' || hex(randomblob(6)))`,
	beforeCopy: `PRAGMA cache_size = -500000`,
}

var postgresDialect = &dialect{
	kind: "postgres", driver: "pgx",
	create: func(string) (string, func(), error) {
		cluster, err := postgres.New()
		if err != nil {
			return "", nil, err
		}
		location, err := cluster.NewDatabase()
		return location, cluster.Close, err
	},
	uuid:           `gen_random_uuid()::text`,
	keepUnanalyzed: forEachTable(`ALTER TABLE %s SET (autovacuum_enabled = false);`),
	analyze:        forEachTable(`ANALYZE %[1]s; ALTER TABLE %[1]s RESET (autovacuum_enabled);`),
	afterCopy: `SELECT setval(pg_get_serial_sequence('dispatches', 'seq'), max(seq)) FROM dispatches;
		SELECT setval(pg_get_serial_sequence('deliveries', 'seq'), max(seq)) FROM deliveries; CHECKPOINT`,
}

// historyTable says how to copy a table's rows. In its SQL, t is the row, d is
// the row's dispatch, NEW_SEQ is the seq of d's copy, and UUID is a random one.
type historyTable struct {
	name, ofDispatch string
	fresh            map[string]string // the columns that differ in a copy
}

var historyTables = []historyTable{
	{"dispatches", "t.seq = d.seq", map[string]string{"seq": "NEW_SEQ", "id": "'dispatch-' || UUID", "idempotency_key": "UUID"}},
	{"requests", "t.dispatch = d.seq", map[string]string{"dispatch": "NEW_SEQ"}},
	{"events", "t.dispatch = d.seq", map[string]string{"dispatch": "NEW_SEQ"}},
	{"deliveries", "t.dispatch_id = d.id", map[string]string{
		"seq": "NEW_SEQ", "id": "'delivery-' || UUID", "dispatch_id": "(SELECT c.id FROM dispatches c WHERE c.seq = NEW_SEQ)",
	}},
}

func forEachTable(format string) (script string) {
	for _, table := range historyTables {
		script += fmt.Sprintf(format, table.name)
	}
	return script
}

func (s *site) exec(ctx context.Context, script string) error {
	return s.withSQL(func(db *sql.DB) error { return execScript(ctx, db, script) })
}

func execScript(ctx context.Context, db *sql.DB, script string) (err error) {
	if script != "" {
		_, err = db.ExecContext(ctx, script)
	}
	return err
}

func (s *site) withSQL(f func(*sql.DB) error) error {
	db, err := sql.Open(s.dialect.driver, s.location)
	if err != nil {
		return err
	}
	defer db.Close()
	db.SetMaxOpenConns(1)
	return f(db)
}

// multiply copies the seed's usual work until there are history dispatches, and
// reads their ids.
func (s *site) multiply(ctx context.Context, history int) error {
	return s.withSQL(func(db *sql.DB) error {
		script := []string{s.dialect.beforeCopy}
		for _, table := range historyTables {
			insert, err := table.copySQL(ctx, db)
			if err != nil {
				return err
			}
			script = append(script, "BEGIN")
			for shift := seedSize - rareSize; rareSize+shift < history; shift += seedSize - rareSize {
				oneCopy := fmt.Sprintf("%s WHERE d.seq > %d AND d.seq <= %d ORDER BY d.seq", insert, rareSize, min(seedSize, history-shift))
				script = append(script, strings.NewReplacer("NEW_SEQ", fmt.Sprint("d.seq + ", shift), "UUID", s.dialect.uuid).Replace(oneCopy))
			}
			script = append(script, "COMMIT")
		}
		for _, statement := range append(script, s.dialect.afterCopy) {
			if err := execScript(ctx, db, statement); err != nil {
				return fmt.Errorf("%s: %w", statement, err)
			}
		}
		return s.readFinished(ctx, db, history)
	})
}

// copySQL asks the database for the columns, so that new ones are copied too.
func (t historyTable) copySQL(ctx context.Context, db *sql.DB) (string, error) {
	rows, err := db.QueryContext(ctx, "SELECT * FROM "+t.name+" LIMIT 0")
	if err != nil {
		return "", err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	for i, column := range columns {
		columns[i] = cmp.Or(t.fresh[column], "t."+column)
	}
	return fmt.Sprintf("INSERT INTO %[1]s SELECT %s FROM dispatches d JOIN %[1]s t ON %[3]s", t.name, strings.Join(columns, ", "), t.ofDispatch), err
}

// readFinished also checks that the history is as long as it should be.
func (s *site) readFinished(ctx context.Context, db *sql.DB, history int) error {
	rows, err := db.QueryContext(ctx, `SELECT d.id FROM dispatches d JOIN requests r ON r.dispatch = d.seq
		WHERE d.status IN ('completed', 'failed', 'cancelled')`)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var id string
		if err := rows.Scan(&id); err != nil {
			return err
		}
		s.finished = append(s.finished, id)
	}
	if len(s.finished) != history {
		return cmp.Or(rows.Err(), fmt.Errorf("the store has %d finished dispatches, not %d", len(s.finished), history))
	}
	return rows.Err()
}
