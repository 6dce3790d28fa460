package scope

import (
	"slices"
	"strings"
)

// Overlaps reports whether [Scope.Overlap] finds a pair.
func (s Scope) Overlaps(other Scope) bool {
	_, _, found := s.Overlap(other)
	return found
}

// Overlap returns an entry of each scope such that writers of the two must not
// run together. It compares only the folders before any wildcard, ignoring case,
// so src/*.c overlaps src/*.h. Scopes that both allow some path always overlap.
func (s Scope) Overlap(other Scope) (ours, theirs string, found bool) {
	if ours, theirs, found = s.holdsPrefix(other); !found {
		theirs, ours, found = other.holdsPrefix(s)
	}
	return ours, theirs, found
}

// holdsPrefix finds an entry of s whose prefix is at or above that of one of other.
func (s Scope) holdsPrefix(other Scope) (ours, theirs string, found bool) {
	byPrefix := make(map[string]string, len(s.entries))
	for _, e := range slices.Backward(s.entries) {
		byPrefix[e.prefix] = e.text
	}
	for _, e := range other.entries {
		for prefix := e.prefix; ; prefix = prefix[:max(strings.LastIndexByte(prefix, '/'), 0)] {
			if text, ok := byPrefix[prefix]; ok {
				return text, e.text, true
			}
			if prefix == "" {
				break
			}
		}
	}
	return "", "", false
}

// Touches reports whether the scopes may share a path, ignoring case. It is finer
// than [Scope.Overlaps], for protected, high-risk and test paths: *_test.go
// touches pkg/, but neither pkg/a.go nor pkg/*.c.
func (s Scope) Touches(other Scope) bool { return unbounded.Touches(s, other) }

func (e *entry) touches(other *entry, b *Budget) bool {
	switch {
	case e.folded.body == "" || other.folded.body == "":
		return false
	case e.isFile():
		return other.folded.matchesName(e.folded.body, b)
	case other.isFile():
		return e.folded.matchesName(other.folded.body, b)
	}
	return (strings.HasPrefix(e.start, other.start) || strings.HasPrefix(other.start, e.start)) &&
		(strings.HasSuffix(e.end, other.end) || strings.HasSuffix(other.end, e.end))
}

func (p pattern) matchesName(name string, b *Budget) bool {
	return p.matches(&subject{name: name, budget: b})
}

func (p pattern) ends() (start, end string) {
	switch {
	case p.glob == nil:
		return p.body + "/", ""
	case !strings.Contains(p.glob.sample, anything):
		start = p.glob.start + "/"
	default:
		start = p.glob.start
	}
	if p.below {
		return start, ""
	}
	return start, p.glob.end + "/"
}

// Contains reports whether s surely matches all that other does. It grants
// permission, so case counts, and *.md does not contain src/.
func (s Scope) Contains(other Scope) bool { return unbounded.Contains(s, other) }

// contains asks both ways, since [^a] matches A only where case counts.
func (e *entry) contains(inner *entry, b *Budget) bool {
	return e.exact.contains(inner.exact, b) && e.folded.contains(inner.folded, b)
}

func (p pattern) contains(inner pattern, b *Budget) bool {
	sample := inner.body
	if inner.glob != nil {
		sample = inner.glob.sample
	}
	switch {
	case inner.body == "":
		return true
	case p.glob == nil:
	case inner.glob == nil && !inner.below:
		return p.matchesName(sample, b)
	case p.body == inner.body && (p.below || !inner.below), p.below && under(inner.body, p.body) && !strings.HasSuffix(p.body, "/**"):
		return true
	case !p.glob.starsOnly:
		return false
	}
	// Only a star, or being below a folder, can match what stands for a wildcard.
	return p.matchesName(sample, b) && (!inner.below || p.matchesName(sample+"/"+anything, b))
}
