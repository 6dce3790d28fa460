package scope

import (
	"fmt"
	"strings"
	"unicode"
)

// Reserved reports whether no scope allows a relative path: the root itself, and
// what is in a .git or a .dsh/gac at any depth.
func Reserved(path string) bool {
	name, err := Relative("", path)
	return err == nil && reserved(name)
}

func reserved(name string) bool {
	last := ""
	for segment := range strings.SplitSeq(name, "/") {
		segment = asOpened(segment)
		if segment == ".GIT" || last == ".DSH" && segment == "GAC" {
			return true
		}
		last = segment
	}
	// Whoever replaces .dsh replaces .dsh/gac.
	return name == "." || last == ".DSH"
}

// asOpened folds a segment, and drops what NTFS or HFS+ would ignore in it.
func asOpened(segment string) string {
	segment, _, _ = strings.Cut(segment, ":")
	segment = strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, segment)
	segment = fold(strings.TrimRight(segment, ". "))
	if short, ok := strings.CutSuffix(segment, "~1"); ok {
		return "." + short
	}
	return segment
}

func denyReserved(name string) Verdict {
	if name == "." {
		return Verdict{Path: name, Reason: `"." is the project itself, and no file in it`}
	}
	return Verdict{Path: name, Reason: fmt.Sprintf("%q belongs to .git or .dsh/gac, which no scope allows", name)}
}
