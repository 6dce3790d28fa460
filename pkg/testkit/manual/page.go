// Package manual reads the READMEs and docs/, so that tests can hold them to the code.
package manual

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"github.com/agora/agora/pkg/testkit/check"
)

// Page is one Markdown file.
type Page struct {
	// Name is its path from the root of the module, such as docs/cli.md.
	Name string

	source []byte
	tree   ast.Node
}

var moduleDir = sync.OnceValues(exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output)

func path(t testing.TB, name string) string {
	t.Helper()
	dir, err := moduleDir()
	if err != nil {
		t.Fatalf("find the module: %v", err)
	}
	return filepath.Join(strings.TrimSpace(string(dir)), name)
}

// Read returns the page of that name.
func Read(t testing.TB, name string) Page {
	t.Helper()
	source, err := os.ReadFile(path(t, name))
	check.OK(t, err)
	parser := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser()
	return Page{name, source, parser.Parse(text.NewReader(source))}
}

// Pages returns every page of the root and of docs/.
func Pages(t testing.TB) (pages []Page) {
	t.Helper()
	for _, folder := range []string{"", "docs/"} {
		entries, err := os.ReadDir(path(t, folder))
		check.OK(t, err)
		for _, entry := range entries {
			if filepath.Ext(entry.Name()) == ".md" {
				pages = append(pages, Read(t, folder+entry.Name()))
			}
		}
	}
	return pages
}

// all returns the nodes of one type in and below root, in reading order.
func all[N ast.Node](root ast.Node) (found []N) {
	if n, ok := root.(N); ok {
		found = append(found, n)
	}
	for child := root.FirstChild(); child != nil; child = child.NextSibling() {
		found = append(found, all[N](child)...)
	}
	return found
}

func (p Page) text(n ast.Node) string {
	var b strings.Builder
	for _, piece := range all[*ast.Text](n) {
		b.Write(piece.Value(p.source))
	}
	return b.String()
}

// spans returns what is written between backticks in n.
func (p Page) spans(n ast.Node) (spans []string) {
	for _, span := range all[*ast.CodeSpan](n) {
		spans = append(spans, p.text(span))
	}
	return spans
}

// Blocks returns the fenced blocks of one language.
func (p Page) Blocks(language string) (blocks []string) {
	for _, block := range all[*ast.FencedCodeBlock](p.tree) {
		if string(block.Language(p.source)) == language {
			blocks = append(blocks, string(block.Lines().Value(p.source)))
		}
	}
	return blocks
}
