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
func (s Scope) Touches(other Scope) bool {
	return slices.ContainsFunc(s.entries, func(e entry) bool { return slices.ContainsFunc(other.entries, e.touches) })
}

func (e entry) touches(other entry) bool {
	switch {
	case e.folded.body == "" || other.folded.body == "":
		return false
	case e.isFile():
		return other.folded.matches(e.folded.body)
	case other.isFile():
		return e.folded.matches(other.folded.body)
	}
	ourStart, ourEnd := e.ends()
	theirStart, theirEnd := other.ends()
	return (strings.HasPrefix(ourStart, theirStart) || strings.HasPrefix(theirStart, ourStart)) &&
		(strings.HasSuffix(ourEnd, theirEnd) || strings.HasSuffix(theirEnd, ourEnd))
}

// ends returns how each path that e matches starts and ends, once it is folded and
// has a slash added.
func (e entry) ends() (start, end string) {
	if e.folded.glob == nil {
		return e.folded.body + "/", ""
	}
	sample := e.folded.glob.sample + "/"
	start, _, _ = strings.Cut(sample, anything)
	if e.folded.below {
		return start, ""
	}
	return start, sample[strings.LastIndex(sample, anything)+1:]
}

// Contains reports whether s surely matches all that other does. It grants
// permission, so case counts, and *.md does not contain src/.
func (s Scope) Contains(other Scope) bool {
	for _, inner := range other.entries {
		if !slices.ContainsFunc(s.entries, func(e entry) bool { return e.contains(inner) }) {
			return false
		}
	}
	return true
}

// contains asks both ways, since [^a] matches A only where case counts.
func (e entry) contains(inner entry) bool {
	return e.exact.contains(inner.exact) && e.folded.contains(inner.folded)
}

func (p pattern) contains(inner pattern) bool {
	sample := inner.body
	if inner.glob != nil {
		sample = inner.glob.sample
	}
	switch {
	case inner.body == "":
		return true
	case p.glob == nil:
	case inner.glob == nil && !inner.below:
		return p.matches(sample)
	case p.body == inner.body && (p.below || !inner.below), p.below && under(inner.body, p.body) && !strings.HasSuffix(p.body, "/**"):
		return true
	case !p.glob.starsOnly:
		return false
	}
	// Only a star, or being below a folder, can match what stands for a wildcard.
	return p.matches(sample) && (!inner.below || p.matches(sample+"/"+anything))
}
