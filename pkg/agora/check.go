package agora

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// checker keeps the first problem found in a request.
type checker struct{ err error }

func (c *checker) that(ok bool, field, format string, args ...any) {
	if !ok {
		c.add(Invalidf(field, format, args...))
	}
}

func (c *checker) add(err error) {
	if c.err == nil {
		c.err = err
	}
}

// text checks required prose.
func (c *checker) text(field, s string, maxChars int) {
	c.that(strings.TrimSpace(s) != "", field, "is required")
	c.length(field, s, maxChars)
	c.that(utf8.ValidString(s), field, "is not valid UTF-8")
}

func (c *checker) length(field, s string, maxChars int) {
	if clipChars(s, maxChars) != s {
		c.add(Invalidf(field, "is longer than %d characters", maxChars))
	}
}

// label checks required text of one line.
func (c *checker) label(field, s string, maxChars int) {
	c.text(field, s, maxChars)
	c.that(!strings.ContainsFunc(s, unicode.IsControl), field, "must be printable text")
}

// id checks a required identifier.
func (c *checker) id(field, s string) {
	c.that(s != "", field, "is required")
	c.optionalID(field, s)
}

func (c *checker) optionalID(field, s string) {
	c.length(field, s, MaxKeyChars)
	c.that(utf8.ValidString(s) && !strings.ContainsFunc(s, unicode.IsControl), field, "must be printable text")
}

// The path's machine may have another system than the store's.
var absolutePathPattern = regexp.MustCompile(`^([A-Za-z]:)?[/\\]`)

func (c *checker) absolutePath(field, path string) {
	c.text(field, path, MaxPathChars)
	c.that(absolutePathPattern.MatchString(path) && !strings.ContainsFunc(path, unicode.IsControl), field, "must be an absolute path of printable text")
}

func (c *checker) targetRef(ref string) {
	nodeID, agentRef, _ := strings.Cut(strings.TrimPrefix(ref, "dsh:"), ":")
	c.optionalID("runtime_target_ref", nodeID)
	c.optionalID("runtime_target_ref", agentRef)
}

func (c *checker) optionalStatus(s Status) {
	emptyOrOneOf(c, "status", s, Pending, Claimed, Completed, Failed, Cancelled)
}

func (c *checker) between(field string, n, low, high int) {
	if n < low || n > high {
		c.add(Invalidf(field, "must be from %d to %d", low, high))
	}
}

// zeroOrBetween checks a number for which 0 asks for the default.
func (c *checker) zeroOrBetween(field string, n, low, high int) {
	if n != 0 {
		c.between(field, n, low, high)
	}
}

func notNegative[N int | int64](c *checker, field string, n N) {
	c.that(n >= 0, field, "must not be negative")
}

// atMost checks the length of a list.
func (c *checker) atMost(field string, length, most int) {
	if length > most {
		c.add(Invalidf(field, "must list at most %d", most))
	}
}

func (c *checker) lease(seconds int) {
	c.zeroOrBetween("lease_seconds", seconds, MinLeaseSeconds, MaxLeaseSeconds)
}

func (c *checker) wait(ms int) { notNegative(c, "wait_ms", ms) }

func (c *checker) object(field string, o Object, maxBytes int) {
	switch value := jsontext.Value(o); {
	case len(o) > maxBytes:
		c.add(Invalidf(field, "is larger than %d bytes", maxBytes))
	case o.tooDeep():
		c.add(Invalidf(field, "is nested more than %d levels deep", MaxObjectDepth))
	case len(o) > 0:
		c.that(value.Kind() == jsontext.KindBeginObject && value.IsValid(lenient), field, "must be an object")
	}
}

func oneOf[T ~string](c *checker, field string, value T, allowed ...T) {
	if slices.Contains(allowed, value) {
		return
	}
	names := make([]string, len(allowed))
	for i, a := range allowed {
		names[i] = string(a)
	}
	c.add(Invalidf(field, "must be one of: %s", strings.Join(names, ", ")))
}

func emptyOrOneOf[T ~string](c *checker, field string, value T, allowed ...T) {
	if value != "" {
		oneOf(c, field, value, allowed...)
	}
}
