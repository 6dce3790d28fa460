package store

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

// Bulk returns s as a statement whose consecutive uses in a transaction reach
// PostgreSQL as one, over arrays, since starting a statement there costs more than
// a row does. The uses must not depend on each other, write the same row, or end
// with [ErrEnough].
//
// s is a SELECT, an UPDATE with one WHERE, or an INSERT of one row of VALUES. Each
// argument is always an int64, a string or a []byte. For [Tx.Insert], the first is
// the row's id.
func (s *Statement) Bulk() *Statement {
	marked := *s
	marked.bulk = &bulkForm{}
	return &marked
}

// bulkForm is a statement's text for many rows. It is made on first use, which
// shows the types of its parameters.
type bulkForm struct {
	once sync.Once
	text string
}

// use is one queued use of a statement.
type use struct {
	args []any
	scan ScanFunc
	seq  *int64 // for an insert that reports it
}

var (
	parameter = regexp.MustCompile(`\$(\d+)`)
	valuesRow = regexp.MustCompile(`VALUES \(([^)]*)\)`)
)

// overArrays rewrites a statement to take an array for each of args.
func overArrays(text string, args []any) string {
	var columns []string
	for i, arg := range args {
		columns = append(columns, fmt.Sprintf("unnest($%d::%s) AS p%[1]d", i+1, arrayOf(arg)))
	}
	// In a FROM clause, unnest would first copy each array into a table of its own.
	given, first := " FROM (SELECT "+strings.Join(columns, ", "), "$1::"+arrayOf(args[0])
	text = parameter.ReplaceAllString(text, "given.p$1")
	switch verb, _, _ := strings.Cut(text, " "); verb {
	case "INSERT":
		row := valuesRow.FindStringSubmatch(text)
		return strings.Replace(text, row[0], "SELECT "+row[1]+given+") given", 1)
	case "UPDATE":
		// The LIMIT cuts nothing, but has the planner expect one element. The more it expects,
		// the larger the table that it reads whole, and goes on reading so until the next ANALYZE.
		return strings.Replace(text, " WHERE ", given+" LIMIT cardinality("+first+")) given WHERE ", 1)
	}
	// The OFFSET keeps the query's own plan, run for each element in order.
	return "SELECT given.nth::text, found.*" + given + ", generate_subscripts(" + first + ", 1) AS nth) given, LATERAL (" + text + " OFFSET 0) found"
}

func arrayOf(arg any) string {
	switch arg.(type) {
	case int64:
		return "bigint[]"
	case string:
		return "text[]"
	}
	return "bytea[]"
}

// queueUses adds consecutive uses of s to a batch, as one statement.
func queueUses(batch *pgx.Batch, s *Statement, uses []use) {
	first := uses[0]
	text, args, scan := s.postgres, first.args, first.scan
	if len(uses) > 1 {
		s.bulk.once.Do(func() { s.bulk.text = overArrays(text, args) })
		text, args = s.bulk.text, columnsOf(uses)
	}
	switch {
	case first.seq != nil && len(uses) > 1:
		text, scan = text+` RETURNING id, seq`, scanSeqs(uses)
	case first.seq != nil:
		text, scan = text+` RETURNING seq`, Into(first.seq)
	case scan != nil && len(uses) > 1:
		scan = scanNumbered(uses)
	}
	if queued := batch.Queue(text, args...); scan != nil {
		queued.Query(func(rows pgx.Rows) error { return scanAll(rows, scan) })
	}
}

func columnsOf(uses []use) []any {
	columns := make([]any, len(uses[0].args))
	for i := range columns {
		column := make(pgtype.FlatArray[any], len(uses))
		for row, u := range uses {
			column[row] = u.args[i]
		}
		columns[i] = column
	}
	return columns
}

func scanSeqs(uses []use) ScanFunc {
	byID := make(map[any]*int64, len(uses))
	for _, u := range uses {
		byID[u.args[0]] = u.seq
	}
	return func(row Row) error {
		var id string
		var seq int64
		err := row.Scan(&id, &seq)
		if err == nil {
			*byID[id] = seq
		}
		return err
	}
}

// scanNumbered hands each row to the use that its first column names.
func scanNumbered(uses []use) ScanFunc {
	return func(row Row) error {
		nth, err := strconv.Atoi(string(row.(pgx.Rows).RawValues()[0]))
		if err != nil {
			return err
		}
		return uses[nth-1].scan(afterFirst{row})
	}
}

// afterFirst is a row without its first column.
type afterFirst struct{ Row }

func (r afterFirst) Scan(dest ...any) error { return r.Row.Scan(append([]any{nil}, dest...)...) }
