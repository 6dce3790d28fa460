// Package scope is the one matcher of write scopes: lists of files, folders and
// globs within a project. docs/govern-project.md gives the rules.
//
// To permit a write use [Scope.Check], or [Scope.Outside] for a diff: they follow
// the disk. To protect a path use [Resolve] and [Scope.Matches].
package scope

import "fmt"

// Limits on a scope, and on a path to judge.
const (
	MaxEntries    = 1000
	MaxEntryBytes = 1024
	MaxPathBytes  = 4096
)

// Scope is a set of paths. The zero value holds none. It is safe for concurrent use.
type Scope struct{ entries []entry }

// Parse reads a scope. It refuses an entry that is blank, absolute or outside the
// project, and a glob that ends in a slash.
func Parse(entries []string) (Scope, error) {
	if len(entries) > MaxEntries {
		return Scope{}, fmt.Errorf("a scope has at most %d entries, not %d; name folders instead of files", MaxEntries, len(entries))
	}
	parsed := make([]entry, len(entries))
	for i, text := range entries {
		var err error
		if parsed[i], err = parseEntry(text); err != nil {
			return Scope{}, err
		}
	}
	return Scope{parsed}, nil
}

// Entries returns the entries as they were given.
func (s Scope) Entries() []string {
	texts := make([]string, len(s.entries))
	for i, e := range s.entries {
		texts[i] = e.text
	}
	return texts
}

// Empty reports whether s has no entry.
func (s Scope) Empty() bool { return len(s.entries) == 0 }

// Verdict says whether a path may be written, and why.
type Verdict struct {
	Allowed bool `json:"allowed"`
	// Path is what was judged: relative to the root, if it is inside.
	Path string `json:"path"`
	// Entry is the first that allows it.
	Entry string `json:"entry,omitzero"`
	// Reason is a clause that names the path.
	Reason string `json:"reason"`
}

// Allows judges a path that is relative to the root by its text alone, ignoring
// case. A path that is absolute, leaves the root or is [Reserved] is denied.
func (s Scope) Allows(path string) bool { return unbounded.Allows(s, path) }

// Matches reports whether an entry matches a name, ignoring case. The name is taken
// literally, as git, [Resolve] or [Relative] gives it. Unlike [Scope.Allows] it makes
// no exception for a [Reserved] one.
func (s Scope) Matches(name string) bool { return unbounded.Matches(s, name) }

// judge takes a clean name inside the root.
func (s Scope) judge(name string, exactCase bool) Verdict {
	if reserved(name) {
		return denyReserved(name)
	}
	exact, folded, otherCase := &subject{name: name}, &subject{name: fold(name)}, ""
	for _, e := range s.entries {
		switch {
		case !e.folded.matches(folded):
		case exactCase && !e.exact.matches(exact):
			otherCase = e.text
		default:
			return Verdict{Allowed: true, Path: name, Entry: e.text, Reason: fmt.Sprintf("%q matches the %s %q", name, e.kind(), e.text)}
		}
	}
	if otherCase != "" {
		return Verdict{Path: name, Reason: fmt.Sprintf("%q differs in case from the entry %q, and on this disk that makes it another file", name, otherCase)}
	}
	return Verdict{Path: name, Reason: fmt.Sprintf("%q matches no entry of the scope%s", name, s.hint(folded.name))}
}

// hint names the likely mistake behind a miss.
func (s Scope) hint(folded string) string {
	for _, e := range s.entries {
		switch {
		case e.folded.body == "":
			return fmt.Sprintf(`; %q matches nothing, and "**" is the whole project`, e.text)
		case e.isFile() && under(folded, e.folded.body):
			return fmt.Sprintf("; %q names one file, and %q would be the folder", e.text, e.exact.body+"/")
		}
	}
	return ""
}
