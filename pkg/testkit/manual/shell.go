package manual

import (
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"
)

// Statement is one statement of a shell block, such as a command or a pipeline.
type Statement struct {
	Text string
	// Calls are the words of each command in it, nested ones too. An expansion stays as it is written.
	Calls [][]string
}

// Statements returns the statements of the page's sh blocks, in order.
func (p Page) Statements(t testing.TB) (statements []Statement) {
	t.Helper()
	for _, block := range p.Blocks("sh") {
		parsed, err := parseShell(block)
		if err != nil {
			t.Errorf("%s: %v, in:\n%s", p.Name, err, block)
		}
		statements = append(statements, parsed...)
	}
	return statements
}

func parseShell(script string) (statements []Statement, err error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil, err
	}
	for _, stmt := range file.Stmts {
		s := Statement{Text: written(script, stmt)}
		syntax.Walk(stmt, func(n syntax.Node) bool {
			if call, ok := n.(*syntax.CallExpr); ok && len(call.Args) > 0 {
				words := make([]string, len(call.Args))
				for i, word := range call.Args {
					words[i] = unquote(script, word.Parts)
				}
				s.Calls = append(s.Calls, words)
			}
			return true
		})
		statements = append(statements, s)
	}
	return statements, nil
}

func written(script string, n syntax.Node) string { return script[n.Pos().Offset():n.End().Offset()] }

func unquote(script string, parts []syntax.WordPart) string {
	var b strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.SglQuoted:
			b.WriteString(part.Value)
		case *syntax.DblQuoted:
			b.WriteString(unquote(script, part.Parts))
		default:
			b.WriteString(written(script, part))
		}
	}
	return b.String()
}
