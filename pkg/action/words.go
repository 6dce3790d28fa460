package action

import (
	"errors"
	"strings"
	"unicode"
)

// word is one token of a typed line.
type word struct {
	text string
	// literal says that it starts with a quote or an escape, and so is never a flag.
	literal bool
	// gap is the white space before it.
	gap string
}

const quoting = `'"\`

// splitWords splits a line at white space. Single quotes keep everything as it
// is, but none opens straight after a Latin letter or a digit, as in "it's".
// Elsewhere, and inside double quotes too, a backslash escapes a quote, white
// space or a backslash. Any other is text, as in a path or a pattern.
func splitWords(typed string) ([]word, error) {
	var (
		words            []word
		text             strings.Builder
		quote, previous  rune
		gapStart         int
		started, escaped bool
	)
	for i, r := range typed {
		if !started && !unicode.IsSpace(r) {
			started = true
			words = append(words, word{literal: strings.ContainsRune(quoting, r), gap: typed[gapStart:i]})
		}
		switch {
		case escaped:
			escaped = false
			if !unicode.IsSpace(r) && !strings.ContainsRune(quoting, r) {
				text.WriteByte('\\')
			}
			text.WriteRune(r)
		case r == '\\' && quote != '\'':
			escaped = true
		case quote != 0 && r == quote:
			quote = 0
		case quote == 0 && (r == '"' || (r == '\'' && !unicode.In(previous, unicode.Latin, unicode.Digit))):
			quote = r
		case quote != 0 || !unicode.IsSpace(r):
			text.WriteRune(r)
		case started:
			words[len(words)-1].text, started, gapStart = text.String(), false, i
			text.Reset()
		}
		previous = r
	}
	if escaped {
		text.WriteByte('\\')
	}
	switch {
	case quote != 0:
		return nil, errors.New("a " + string(quote) + " is never closed; put a backslash before one that is part of the text")
	case started:
		words[len(words)-1].text = text.String()
	}
	return words, nil
}

// joinWords puts a space between words, or the gap that was typed if it breaks the line.
func joinWords(words []word) string {
	var text strings.Builder
	for _, w := range words {
		if strings.Contains(w.gap, "\n") {
			text.WriteString(w.gap)
		} else {
			text.WriteByte(' ')
		}
		text.WriteString(w.text)
	}
	return strings.TrimSpace(text.String())
}
