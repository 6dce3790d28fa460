package scope

import (
	"regexp"
	"regexp/syntax"
	"strings"
	"sync"
)

// anything stands for what a wildcard may match. No entry and no path has it.
const anything = "\x00"

// A glob is matched by a regular expression, so in time linear in the path.
type glob struct {
	compiled func() *regexp.Regexp
	// sample is the glob with anything in place of each wildcard.
	sample string
	// starsOnly says that no wildcard matches just one character.
	starsOnly bool
}

var globToken = regexp.MustCompile(`/(?:\*\*/)+|\*+|\?|\[[^\]/]+\]|[^/*?\[]+|[/\[]`)

func newGlob(body string, below bool, flags string) *glob {
	g := &glob{starsOnly: true}
	var expr, sample strings.Builder
	for _, token := range globToken.FindAllString(body, -1) {
		part, stands := regexp.QuoteMeta(token), token
		switch {
		case strings.HasPrefix(token, "/*"):
			part, stands = "/(?:.*/)?", "/"+anything
		case token[0] == '*':
			part, stands = ".*", anything
		case token == "?":
			part, stands, g.starsOnly = ".", anything, false
		case token[0] == '[':
			if class, ok := classOf(token); ok {
				part, stands, g.starsOnly = "(?:"+class+"|"+part+")", anything, false
			}
		}
		expr.WriteString(part)
		sample.WriteString(stands)
	}
	if below {
		expr.WriteString("(?:/.*)?")
	}
	g.sample = sample.String()
	// Most scopes are parsed only to be compared, which needs no expression.
	g.compiled = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(flags + "^" + expr.String() + "$") })
	return g
}

// classOf returns the class that brackets stand for. Some, such as [post-id], are none.
func classOf(token string) (string, bool) {
	class := "[" + strings.ReplaceAll(token[1:], "[", `\[`)
	_, err := syntax.Parse(class, syntax.Perl)
	return class, err == nil
}

func (g *glob) matches(name string) bool { return g.compiled().MatchString(name) }
