package agora

import (
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Clip returns the longest prefix of s that fits maxBytes and splits no character.
func Clip[S ~string](s S, maxBytes int) S {
	if len(s) <= maxBytes {
		return s
	}
	end := maxBytes
	for end > 0 && end > maxBytes-utf8.UTFMax && !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end]
}

// clipChars is like Clip, counting UTF-16 code units.
func clipChars[S ~string](s S, maxChars int) S {
	if len(s) <= maxChars {
		return s
	}
	for i, r := range s {
		if maxChars -= utf16.RuneLen(r); maxChars < 0 {
			return s[:i]
		}
	}
	return s
}

func tidy(s string, maxChars int) string {
	return strings.TrimSpace(clipChars(strings.TrimSpace(s), maxChars))
}
