package store

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
)

// Table is one table of a store that is copied.
type Table struct {
	Name string `json:"name"`
	Rows int64  `json:"rows"`
}

// quoted suits both databases.
func quoted(identifier string) string { return pgx.Identifier{identifier}.Sanitize() }

// tables come in the order that they were made, so each follows those that it may refer to.
func (s *sqliteSource) tables(ctx context.Context) ([]Table, error) {
	names, err := s.names(ctx, `SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*' AND name <> 'agora_schema' ORDER BY rowid`)
	if err != nil {
		return nil, err
	}
	tables := make([]Table, len(names))
	for i, name := range names {
		tables[i].Name = name
		if err := s.QueryRowContext(ctx, `SELECT count(*) FROM `+quoted(name)).Scan(&tables[i].Rows); err != nil {
			return nil, err
		}
	}
	return tables, nil
}

func (s *sqliteSource) names(ctx context.Context, query string, args ...any) (names []string, err error) {
	rows, err := s.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	err = scanAll(rows, Append(&names))
	return names, err
}

// claimEmpty refuses a table with rows, and keeps other writers out of it.
func (t Table) claimEmpty(ctx context.Context, tx pgx.Tx, database string) error {
	var used bool
	_, err := tx.Exec(ctx, `LOCK TABLE `+quoted(t.Name)+` IN EXCLUSIVE MODE`)
	if err == nil && t.Name == "setup_codes" {
		// A server that merely started here left one, and its link must not open the copy.
		_, err = tx.Exec(ctx, `DELETE FROM setup_codes`)
	}
	if err == nil {
		err = tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM `+quoted(t.Name)+`)`).Scan(&used)
	}
	if used {
		return fmt.Errorf("%s %w: its table %s has rows", database, ErrNotEmpty, t.Name)
	}
	return err
}

// copy leaves the table counted, and ready for a server.
func (t Table) copy(ctx context.Context, source *sqliteSource, tx pgx.Tx, progress func(Table, int64)) error {
	if err := t.stream(ctx, source, tx, progress); err != nil {
		return err
	}
	var arrived int64
	if err := tx.QueryRow(ctx, `SELECT count(*) FROM `+quoted(t.Name)).Scan(&arrived); err != nil {
		return err
	}
	if arrived != t.Rows {
		return fmt.Errorf("it has %d rows, but %d arrived", t.Rows, arrived)
	}
	if err := t.advanceSequences(ctx, tx); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, `ANALYZE `+quoted(t.Name))
	return err
}

// progressRows is how many rows go between reports of progress.
const progressRows = 1000

// stream holds one row at a time.
func (t Table) stream(ctx context.Context, source *sqliteSource, tx pgx.Tx, progress func(Table, int64)) error {
	columns, err := source.names(ctx, `SELECT name FROM pragma_table_info(?) ORDER BY cid`, t.Name)
	if err != nil {
		return err
	}
	list, values, into := make([]string, len(columns)), make([]any, len(columns)), make([]any, len(columns))
	for i, column := range columns {
		list[i], into[i] = quoted(column), &values[i]
	}
	rows, err := source.QueryContext(ctx, `SELECT `+strings.Join(list, ", ")+` FROM `+quoted(t.Name))
	if err != nil {
		return err
	}
	defer rows.Close()
	var copied int64
	_, err = tx.CopyFrom(ctx, pgx.Identifier{t.Name}, columns, pgx.CopyFromFunc(func() ([]any, error) {
		if !rows.Next() {
			return nil, nil
		}
		if copied++; copied%progressRows == 0 || copied == t.Rows {
			progress(t, copied)
		}
		return values, rows.Scan(into...)
	}))
	if err != nil {
		return err
	}
	return rows.Err()
}

// advanceSequences makes new rows follow the copied ones.
func (t Table) advanceSequences(ctx context.Context, tx pgx.Tx) error {
	rows, _ := tx.Query(ctx, `SELECT attname::text FROM pg_attribute WHERE attrelid = $1::text::regclass AND attidentity <> ''`, quoted(t.Name))
	columns, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return err
	}
	for _, column := range columns {
		// With no rows the maximum is null, and nothing is set.
		advance := `SELECT setval(pg_get_serial_sequence($1, $2), max(` + quoted(column) + `)) FROM ` + quoted(t.Name)
		if _, err := tx.Exec(ctx, advance, quoted(t.Name), column); err != nil {
			return err
		}
	}
	return nil
}
