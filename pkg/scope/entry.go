package scope

import (
	"errors"
	"fmt"
	"path"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// ErrGlobFolder is in the error for a glob that ends in a slash.
var ErrGlobFolder = errors.New("is a glob that ends in a slash, which matches nothing")

const wildcards = "*?[]"

type entry struct {
	text string
	// prefix is the folded segments before the first that has a wildcard.
	prefix string
	// exact takes a name as it is spelt, and folded takes what fold returns.
	exact, folded pattern
	// start and end are those of each path that it matches, folded and with a slash added.
	start, end string
}

type pattern struct {
	body  string
	below bool  // it also matches all under what body matches
	glob  *glob // nil if body is literal
}

func parseEntry(text string) (entry, error) {
	slashed := toSlashes(text)
	switch {
	case slashed == "":
		return entry{}, errors.New("a scope entry is blank")
	case len(text) > MaxEntryBytes:
		return entry{}, fmt.Errorf("the scope entry %.40q… is longer than %d bytes", text, MaxEntryBytes)
	case !utf8.ValidString(text) || strings.ContainsRune(text, 0):
		return entry{}, fmt.Errorf("the scope entry %q is not text", text)
	case isAbsolute(slashed):
		return entry{}, fmt.Errorf("the scope entry %q is absolute; write it relative to the project's root", text)
	}
	body, below := strings.CutSuffix(slashed, "/**")
	wild := strings.IndexAny(body, wildcards)
	if strings.HasSuffix(body, "/") {
		if !below && strings.ContainsAny(body, "*?") {
			return entry{}, fmt.Errorf("the scope entry %q %w; write %q", text, ErrGlobFolder, slashed+"**")
		}
		body, below = strings.TrimRight(body, "/"), true
	}

	literal, rest := body, ""
	if wild >= 0 {
		start := strings.LastIndexByte(body[:wild], '/') + 1
		literal, rest = body[:start], body[start:]
	}
	if literal = path.Clean(literal); leaves(literal) {
		return entry{}, fmt.Errorf("the scope entry %q is outside the project", text)
	} else if literal == "." {
		literal = ""
	}
	if body = literal + rest; literal != "" && rest != "" {
		body = literal + "/" + rest
	}

	e := entry{text: text, prefix: fold(literal), exact: pattern{body: body, below: below}, folded: pattern{body: fold(body), below: below}}
	// With a slash at the end, as in app/[id]/, brackets can only be meant literally.
	if rest != "" && !strings.HasSuffix(slashed, "/") {
		e.exact.glob = newGlob(body, below, false)
		e.folded.glob = newGlob(norm.NFC.String(body), below, true)
	}
	e.start, e.end = e.folded.ends()
	return e, nil
}

func (p pattern) matches(s *subject) bool {
	switch {
	case p.glob != nil:
		return p.glob.matches(s)
	case p.body == "":
		return false
	default:
		return s.name == p.body || p.below && under(s.name, p.body)
	}
}

func (e *entry) isFile() bool { return e.exact.glob == nil && !e.exact.below }

func (e *entry) kind() string {
	switch {
	case e.exact.glob != nil:
		return "glob"
	case e.exact.below:
		return "folder"
	default:
		return "file"
	}
}
