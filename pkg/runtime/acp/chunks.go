package acp

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// chunks reads a stream of content blocks, and mends a character that is cut
// between two. Agents in JavaScript cut by UTF-16 units, and others by bytes.
type chunks struct {
	held string // the start of a character, as it stood in the JSON
}

const escapeBytes = len(`\ud83d`)

var highSurrogate = regexp.MustCompile(`^\\u(?i:d[89ab])`)

// next returns a block's text, which is valid UTF-8.
func (c *chunks) next(block gjson.Result) string {
	text := block.Get("text")
	if text.Type != gjson.String {
		return strings.ToValidUTF8(textOf(block), "\uFFFD")
	}
	raw := c.held + text.Raw[1:len(text.Raw)-1]
	whole := len(raw) - unfinished(raw)
	c.held = raw[whole:]
	return strings.ToValidUTF8(gjson.Parse(`"`+raw[:whole]+`"`).Str, "\uFFFD")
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
