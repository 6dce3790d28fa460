// Package plan asks a database how it would run a query.
package plan

import (
	"crypto/rand"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/store"
	"github.com/agora/agora/pkg/testkit/check"
)

// Of returns the plan that serves all of a query's arguments, one step a line.
func Of(t testing.TB, db *store.DB, query string) string {
	t.Helper()
	explain := explainSQLite
	if db.Kind() == "postgres" {
		explain = explainPostgres
	}
	var lines []string
	check.OK(t, db.Write(store.Cost{}, func(tx *store.Tx) error { return explain(tx, query, &lines) }))
	return strings.Join(lines, "\n")
}

func explainSQLite(tx *store.Tx, query string, lines *[]string) error {
	return tx.Query(store.SQL("EXPLAIN QUERY PLAN "+query), func(row store.Row) error {
		*lines = append(*lines, "")
		return row.Scan(new(int), new(int), new(int), &(*lines)[len(*lines)-1])
	}, make([]any, strings.Count(query, "?"))...)
}

// explainPostgres prepares the query, to get the plan that serves all arguments.
func explainPostgres(tx *store.Tx, query string, lines *[]string) error {
	name := "q" + rand.Text()
	tx.Exec(store.SQL("PREPARE " + name + " AS " + query))
	if err := tx.Sync(); err != nil {
		return err
	}
	arguments := strings.Repeat(", NULL", strings.Count(query, "?"))[1:]
	return tx.Query(store.SQL("EXPLAIN EXECUTE "+name+"("+arguments+")"), store.Append(lines))
}
