package store

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// Statement is a piece of SQL that is prepared once per connection.
type Statement struct {
	sqlite, postgres string
	writes           tableSet
	bulk             *bulkForm // nil unless from Bulk
}

var (
	statements sync.Map // text to *Statement
	rowLock    = regexp.MustCompile(`\sFOR UPDATE( OF \w+)?( SKIP LOCKED)?`)
)

// SQL returns the statement for text, whose parameters are written ?. The same
// text gives the same statement, and statements are kept for good, so text must
// never hold data. A FOR UPDATE clause is left out for SQLite, whose one
// writer holds every row already.
func SQL(text string) *Statement {
	s, ok := statements.Load(text)
	if !ok {
		s, _ = statements.LoadOrStore(text, &Statement{sqlite: forSQLite(text), postgres: numberParameters(text), writes: writtenBy(text)})
	}
	return s.(*Statement)
}

func forSQLite(text string) string {
	// SQLite plans a statement anew whenever a bare LIMIT parameter is bound.
	return strings.ReplaceAll(rowLock.ReplaceAllString(text, ""), "LIMIT ?", "LIMIT ? + 0")
}

// numberParameters turns each ? into PostgreSQL's $1, $2 and so on.
func numberParameters(text string) string {
	for n := 1; strings.Contains(text, "?"); n++ {
		text = strings.Replace(text, "?", "$"+strconv.Itoa(n), 1)
	}
	return text
}

// Row is one row of a result.
type Row interface{ Scan(dest ...any) error }

// ScanFunc is called for each row of a result. It must not use the store.
type ScanFunc func(Row) error

// ErrEnough is what a [ScanFunc] returns to end a query early and without error.
var ErrEnough = errors.New("enough rows")

// Querier runs queries: a [Tx] inside a write, or a [DB.Reader] outside one.
type Querier interface {
	Query(s *Statement, scan ScanFunc, args ...any) error
}

// Into returns a ScanFunc that stores a row in dest, and leaves dest alone if
// there is none.
func Into(dest ...any) ScanFunc {
	return func(row Row) error { return row.Scan(dest...) }
}

// Append returns a ScanFunc that collects the values of a single column.
func Append[T any](values *[]T) ScanFunc {
	return func(row Row) error {
		*values = append(*values, *new(T))
		return row.Scan(&(*values)[len(*values)-1])
	}
}

// resultSet is what the drivers' results have in common.
type resultSet interface {
	Row
	Next() bool
	Err() error
}

func scanAll(rows resultSet, scan ScanFunc) error {
	for rows.Next() {
		if err := scan(rows); errors.Is(err, ErrEnough) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return rows.Err()
}
