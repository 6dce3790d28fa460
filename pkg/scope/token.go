package scope

import (
	"iter"
	"strings"
	"unicode"
)

type tokenKind int

const (
	plainText    tokenKind = iota
	anyText                // *
	anyFolders             // /**/
	anyCharacter           // ?
	classOrText            // [ab]
)

func tokens(body string) iter.Seq2[tokenKind, string] {
	return func(yield func(tokenKind, string) bool) {
		for rest := body; rest != ""; {
			kind, size := firstToken(rest)
			if !yield(kind, rest[:size]) {
				return
			}
			rest = rest[size:]
		}
	}
}

func firstToken(s string) (kind tokenKind, size int) {
	switch s[0] {
	case '*':
		return anyText, len(s) - len(strings.TrimLeft(s, "*"))
	case '?':
		return anyCharacter, 1
	case '/':
		for size = 1; strings.HasPrefix(s[size:], "**/"); size += len("**/") {
			kind = anyFolders
		}
		return kind, size
	case '[':
		end := strings.IndexByte(s, ']')
		if end < 2 || strings.Contains(s[:end], "/") {
			return plainText, 1
		}
		if _, ok := classOf(s[:end+1]); ok {
			kind = classOrText
		}
		return kind, end + 1
	}
	if size = strings.IndexAny(s, "/*?["); size < 0 {
		size = len(s)
	}
	return plainText, size
}

// class is the characters that brackets stand for.
type class struct {
	ranges  [][2]rune
	negated bool
}

// classOf reads brackets. Some, such as [post-id], are no class.
func classOf(brackets string) (c class, ok bool) {
	var inner string
	inner, c.negated = strings.CutPrefix(brackets[1:len(brackets)-1], "^")
	for rest := []rune(inner); len(rest) > 0; rest = rest[1:] {
		low := rest[0]
		if len(rest) > 2 && rest[1] == '-' {
			rest = rest[2:]
		}
		if rest[0] < low {
			return c, false
		}
		c.ranges = append(c.ranges, [2]rune{low, rest[0]})
	}
	return c, inner != ""
}

func (c class) has(r rune, ignoreCase bool) bool {
	for spelling := r; ; {
		for _, span := range c.ranges {
			if span[0] <= spelling && spelling <= span[1] {
				return !c.negated
			}
		}
		if !ignoreCase {
			return c.negated
		}
		if spelling = unicode.SimpleFold(spelling); spelling == r {
			return c.negated
		}
	}
}
