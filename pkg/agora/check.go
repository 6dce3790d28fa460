package agora

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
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

// id checks a required identifier.
func (c *checker) id(field, s string) {
	c.that(s != "", field, "is required")
	c.optionalID(field, s)
}

func (c *checker) optionalID(field, s string) {
	c.length(field, s, MaxKeyChars)
	c.that(utf8.ValidString(s) && !strings.ContainsFunc(s, unicode.IsControl), field, "must be printable text")
}

func (c *checker) targetRef(ref string) {
	nodeID, agentRef, _ := strings.Cut(strings.TrimPrefix(ref, "dsh:"), ":")
	c.optionalID("runtime_target_ref", nodeID)
	c.optionalID("runtime_target_ref", agentRef)
}

func (c *checker) optionalStatus(s Status) {
	if s != "" {
		oneOf(c, "status", s, Pending, Claimed, Completed, Failed, Cancelled)
	}
}

func (c *checker) between(field string, n, low, high int) {
	if n < low || n > high {
		c.add(Invalidf(field, "must be from %d to %d", low, high))
	}
}

// lease checks a lease_seconds field, where 0 asks for the default.
func (c *checker) lease(seconds int) {
	if seconds != 0 {
		c.between("lease_seconds", seconds, MinLeaseSeconds, MaxLeaseSeconds)
	}
}

func (c *checker) wait(ms int) { c.that(ms >= 0, "wait_ms", "must not be negative") }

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
