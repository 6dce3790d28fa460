// Package mend makes valid UTF-8 of what agents write.
package mend

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// Text returns s with U+FFFD for each run of bytes that is not UTF-8.
func Text(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }

// Stream reads text that comes as a series of JSON strings, and mends a character
// that is cut between two. JavaScript cuts by UTF-16 units, and others by bytes.
type Stream struct {
	held string // the start of a character, as it stood in the JSON
}

const escapeBytes = len(`\ud83d`)

var highSurrogate = regexp.MustCompile(`^\\u(?i:d[89ab])`)

// Next returns the whole characters up to the end of piece, or "" if that is no string.
func (s *Stream) Next(piece gjson.Result) string {
	if piece.Type != gjson.String || len(piece.Raw) < len(`""`) {
		return ""
	}
	raw := s.held + piece.Raw[1:len(piece.Raw)-1]
	whole := len(raw) - unfinished(raw)
	s.held = raw[whole:]
	return Text(gjson.Parse(`"` + raw[:whole] + `"`).Str)
}

// unfinished counts the bytes at the end of a JSON string that only start a character.
func unfinished(raw string) int {
	if at := len(raw) - escapeBytes; at >= 0 && highSurrogate.MatchString(raw[at:]) {
		if backslashes := at - len(strings.TrimRight(raw[:at], `\`)); backslashes%2 == 0 {
			return escapeBytes
		}
	}
	for n := 1; n < utf8.UTFMax && n <= len(raw); n++ {
		if !utf8.FullRuneInString(raw[len(raw)-n:]) {
			return n
		}
	}
	return 0
}
