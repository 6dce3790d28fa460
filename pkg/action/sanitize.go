package action

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const escape = '\x1b'

// Sanitize returns s without anything that could steer a terminal: escape
// sequences, control characters other than newline and tab, and overrides of
// the text's direction. Bytes that are not UTF-8 become U+FFFD.
//
// It keeps no state, and may be applied to each chunk of a stream: a sequence
// that is split between chunks loses its escape character, and the rest shows
// as plain text.
func Sanitize(s string) string {
	var clean strings.Builder
	for {
		i := strings.IndexFunc(s, suspect)
		if i < 0 && clean.Len() == 0 {
			return s
		}
		if i < 0 {
			clean.WriteString(s)
			return clean.String()
		}
		clean.WriteString(s[:i])
		r, size := utf8.DecodeRuneInString(s[i:])
		s = s[i+size:]
		switch r {
		case utf8.RuneError:
			// Kept as they are, two chunks' stray bytes could join into a control character.
			clean.WriteRune(r)
		case escape:
			s = s[sequenceLen(s):]
		}
	}
}

func suspect(r rune) bool {
	overridesDirection := (r >= '\u202a' && r <= '\u202e') || (r >= '\u2066' && r <= '\u2069')
	return (unicode.IsControl(r) && r != '\n' && r != '\t') || overridesDirection || r == utf8.RuneError
}

// sequenceLen returns how much of s, which follows an escape character, belongs
// to its sequence (ECMA-48). An unfinished one has length 0, and hides no text.
func sequenceLen(s string) int {
	if s == "" {
		return 0
	}
	switch s[0] {
	case '[':
		return throughFinal(s, 1, '@')
	case ']', 'P', 'X', '^', '_':
		// A string, such as a title or a link, ends with BEL or with ESC \.
		end := strings.IndexAny(s, "\a\x1b\n")
		if end >= 0 && (s[end] == '\a' || strings.HasPrefix(s[end:], "\x1b\\")) {
			return end
		}
		return 0
	default:
		return throughFinal(s, 0, '0')
	}
}

// throughFinal returns the length of s through the first printable byte at or
// after i that is at least lowest, or 0 if something unprintable comes first.
func throughFinal(s string, i int, lowest byte) int {
	for ; i < len(s) && s[i] >= ' ' && s[i] <= '~'; i++ {
		if s[i] >= lowest {
			return i + 1
		}
	}
	return 0
}
