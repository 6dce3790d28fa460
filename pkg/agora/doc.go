// Package agora is the vocabulary that every other package shares: dispatches,
// events, nodes, credentials, their limits and their errors. It does no I/O.
//
// The JSON form of each type is the REST wire format, a superset of
// dsh-agora 0.6. Request types are named for their operation and end in
// Params; a field tagged path or query travels in the URL. A request type's
// Validate method reports bad input without changing anything.
package agora

import (
	"runtime/debug"
	"strings"
	"sync"
)

// Version is the version of the Agora module in this program, or "devel".
var Version = sync.OnceValue(func() string {
	const module = "github.com/agora/agora"
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return "devel"
	}
	for _, m := range append([]*debug.Module{&info.Main}, info.Deps...) {
		if m.Path == module && m.Version != "" && m.Version != "(devel)" {
			return m.Version
		}
	}
	return "devel"
})

// None is the input of an operation that takes none.
type None struct{}

// Health is the answer of a server that is up.
type Health struct {
	Status  string `json:"status"`
	Version string `json:"version"`
}

// Page selects one page of a list. Cursor is the NextCursor of the page before.
type Page struct {
	Limit  int    `json:"-" query:"limit"`
	Cursor string `json:"-" query:"cursor"`
}

// Size returns Limit, or usual when it is unset, and never more than most.
func (p Page) Size(usual, most int) int {
	if p.Limit <= 0 {
		return usual
	}
	return min(p.Limit, most)
}

// Release is [Version] as a semantic version with no "v", or "" if it is not one.
func Release() string {
	if version, released := strings.CutPrefix(Version(), "v"); released {
		return version
	}
	return ""
}
