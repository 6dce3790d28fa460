package action

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

const (
	columnGap      = " | "
	minColumnWidth = 24
)

// indented moves each line of text that is not empty to the right.
func indented(text string, by int) string {
	var b strings.Builder
	for l := range strings.Lines(text) {
		if l != "\n" {
			b.WriteString(strings.Repeat(" ", by))
		}
		b.WriteString(l)
	}
	return b.String()
}

// sideBySide lays out blocks of equally many safe lines as columns, within total
// cells. Blocks that do not fit stand one below the other.
func sideBySide(blocks [][]string, total int) string {
	var out []string
	room := (total+len(columnGap))/max(len(blocks), 1) - len(columnGap)
	if len(blocks) < 2 || room < minColumnWidth {
		for _, block := range blocks {
			out = append(out, block[0], indented(strings.Join(block[1:], "\n"), 2))
		}
		return strings.Join(out, "\n")
	}
	widest := 0
	for _, text := range slices.Concat(blocks...) {
		widest = max(widest, cellsOf(text))
	}
	room = min(room, widest)
	for row := range blocks[0] {
		columns, height := make([][]string, len(blocks)), 0
		for i, block := range blocks {
			columns[i] = wrapped(block[row], room)
			height = max(height, len(columns[i]))
		}
		for y := range height {
			parts := make([]string, len(columns))
			for i, column := range columns {
				if y < len(column) {
					parts[i] = column[y]
				}
				parts[i] += strings.Repeat(" ", room-cellsOf(parts[i]))
			}
			out = append(out, strings.TrimRight(strings.Join(parts, columnGap), " "))
		}
	}
	return strings.Join(out, "\n")
}

// wrapped breaks text into lines of at most room cells, at spaces where it can.
func wrapped(text string, room int) (lines []string) {
	for {
		used := 0
		end := strings.IndexFunc(text, func(r rune) bool {
			used += runeCells(r)
			return used > room
		})
		if end < 0 {
			return append(lines, text)
		}
		if space := strings.LastIndexByte(text[:end+1], ' '); space > 0 {
			end = space
		}
		lines, text = append(lines, text[:end]), strings.TrimLeft(text[end:], " ")
	}
}

// cellsOf returns how wide text is on a terminal.
func cellsOf(text string) (n int) {
	for _, r := range text {
		n += runeCells(r)
	}
	return n
}

func runeCells(r rune) int {
	switch kind := width.LookupRune(r).Kind(); {
	case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		return 0
	case kind == width.EastAsianWide, kind == width.EastAsianFullwidth:
		return 2
	default:
		return 1
	}
}
