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
}

const quoting = `'"\`

// splitWords splits a line at white space. Single quotes keep everything as it
// is. Elsewhere, and inside double quotes too, a backslash escapes a quote,
// white space or a backslash. Any other is text, as in a path or a pattern.
func splitWords(typed string) ([]word, error) {
	var (
		words            []word
		text             strings.Builder
		quote            rune
		started, escaped bool
	)
	for _, r := range typed {
		if !started && !unicode.IsSpace(r) {
			started = true
			words = append(words, word{literal: strings.ContainsRune(quoting, r)})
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
		case quote == 0 && (r == '\'' || r == '"'):
			quote = r
		case quote != 0 || !unicode.IsSpace(r):
			text.WriteRune(r)
		case started:
			words[len(words)-1].text, started = text.String(), false
			text.Reset()
		}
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
