package manual

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark/ast"
	table "github.com/yuin/goldmark/extension/ast"
)

// Row holds, by the title of each column, what a row of a table has between backticks.
type Row map[string][]string

// Rows returns the rows of the tables below a heading, up to the next heading.
func (p Page) Rows(heading string) (rows []Row) {
	var under string
	for n := p.tree.FirstChild(); n != nil; n = n.NextSibling() {
		if _, ok := n.(*ast.Heading); ok {
			under = p.text(n)
		}
		if under != heading {
			continue
		}
		for _, line := range all[*table.TableRow](n) {
			row, titles := Row{}, all[*table.TableCell](n.FirstChild())
			for i, cell := range all[*table.TableCell](line) {
				row[p.text(titles[i])] = p.spans(cell)
			}
			rows = append(rows, row)
		}
	}
	return rows
}

// Column returns what those rows have between backticks in one column.
func (p Page) Column(heading, title string) (names []string) {
	for _, row := range p.Rows(heading) {
		names = append(names, row[title]...)
	}
	return names
}

// Keys returns the JSON keys of a struct, with those of the structs that it embeds.
func Keys[T any]() (keys []string) {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" && key != "-" {
			keys = append(keys, key)
		}
	}
	return keys
}

// Same fails the test for each name that only the manual has, or only the code.
func Same(t testing.TB, what string, inManual, inCode []string) {
	t.Helper()
	for _, name := range inManual {
		if !slices.Contains(inCode, name) {
			t.Errorf("%s: the manual has %q, and the code does not", what, name)
		}
	}
	for _, name := range inCode {
		if !slices.Contains(inManual, name) {
			t.Errorf("%s: the code has %q, and the manual does not", what, name)
		}
	}
}
