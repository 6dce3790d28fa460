package profile

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"github.com/agora/agora/bridge/internal/yamlnode"
)

// A YAML encoder would reformat the user's rows, so edits are splices of the
// text. A splice counts only if the result parses to exactly the rows intended.

// blockRow and flowRow are the two spellings of the row that install adds.
func (p *patch) blockRow(id string, column int) string {
	indent := strings.Repeat(" ", column-1)
	return p.withLineEndings(indent + "- id: " + id + " # its settings go under config\n" + indent + "  config:")
}

func flowRow(id string) string { return "{id: " + id + ", config: {}}" }

// addRow adds a row with this id and no settings.
func (p *patch) addRow(id string) error {
	for _, text := range p.withRow(id) {
		if next := p.reparse(text); next != nil && next.isPlusRow(p, id) {
			*p = *next
			return nil
		}
	}
	return p.errorf(0, "there is no safe place for a new row; add {id: %s} to the list yourself", id)
}

// withRow returns the texts that might add the row, best first.
func (p *patch) withRow(id string) []string {
	if p.list == nil {
		return []string{p.appended(p.blockRow(id, 1))}
	}
	if len(p.rows()) == 0 {
		at := p.offset(p.list.Line, p.list.Column)
		at += strings.Index(p.text[at:], "[") // past a tag or an anchor
		return []string{
			p.text[:at] + strings.Replace(p.text[at:], noRows, p.blockRow(id, 1), 1),
			p.text[:at+1] + flowRow(id) + p.text[at+1:],
		}
	}
	if first := p.rows()[0]; p.list.Style&yaml.FlowStyle != 0 {
		at := p.offset(first.Line, first.Column)
		return []string{p.text[:at] + flowRow(id) + ", " + p.text[at:]}
	}
	row, line := p.blockRow(id, p.list.Column), p.offset(p.list.Line, 1)
	// The end is no place for it after "...", or in a block of text with no last newline.
	return []string{p.appended(row), p.text[:line] + row + p.withLineEndings("\n") + p.text[line:]}
}

// appended returns the text with lines at its end, which has a newline only if it had one.
func (p *patch) appended(lines string) string {
	newline := p.withLineEndings("\n")
	if p.text == "" || strings.HasSuffix(p.text, "\n") || strings.HasSuffix(p.text, "\r") {
		return p.text + lines + newline
	}
	return p.text + newline + lines
}

// removeRow takes out the row that addRow added, if it is still as it was written.
func (p *patch) removeRow(id string) (removed bool) {
	i := slices.IndexFunc(p.rows(), func(row *yaml.Node) bool { return isEmptyRow(row, id) })
	if i < 0 {
		return false
	}
	row, newline := p.rows()[i], p.withLineEndings("\n")
	block := p.blockRow(id, max(row.Column-len("- "), 1))
	for _, splice := range [][2]string{
		{block + newline, ""}, {newline + block, ""}, {block, noRows}, {flowRow(id) + ", ", ""}, {flowRow(id), ""},
	} {
		// DSH does not start on a file that has no list.
		next := p.reparse(strings.Replace(p.text, splice[0], splice[1], 1))
		if next != nil && next.list != nil && p.isPlusRow(next, id) {
			*p = *next
			return true
		}
	}
	return false
}

// reparse returns the same file with another text, or nil if that is malformed.
func (p *patch) reparse(text string) *patch {
	f := p.file
	f.text = text
	next, _ := parsePatch(f)
	return next
}

// isPlusRow reports whether p has the rows of base, and an empty one with this id.
func (p *patch) isPlusRow(base *patch, id string) bool {
	i := slices.IndexFunc(p.rows(), func(row *yaml.Node) bool { return isEmptyRow(row, id) })
	return i >= 0 && slices.EqualFunc(slices.Concat(p.rows()[:i], p.rows()[i+1:]), base.rows(), sameValue)
}

func isEmptyRow(row *yaml.Node, id string) bool {
	config := yamlnode.Child(row, "config")
	return len(row.Content) == 4 && yamlnode.Text(row, "id") == id && config != nil && config.Value == "" && len(config.Content) == 0
}

func sameValue(a, b *yaml.Node) bool {
	return a.Kind == b.Kind && a.Tag == b.Tag && a.Value == b.Value && a.Anchor == b.Anchor && slices.EqualFunc(a.Content, b.Content, sameValue)
}

// lineBreak matches what the parser counts as the end of a line.
var lineBreak = regexp.MustCompile("\r\n|[\r\n\u0085\u2028\u2029]")

// offset returns the byte at a position of the parser's, whose columns are characters.
func (p *patch) offset(line, column int) (at int) {
	if breaks := lineBreak.FindAllStringIndex(p.text, line-1); len(breaks) > 0 {
		at = breaks[len(breaks)-1][1]
	}
	for range column - 1 {
		_, size := utf8.DecodeRuneInString(p.text[at:])
		at += size
	}
	return at
}
