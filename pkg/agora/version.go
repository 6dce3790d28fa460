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

// Release is [Version] as a semantic version with no "v", or "" if it is not one.
func Release() string {
	if version, released := strings.CutPrefix(Version(), "v"); released {
		return version
	}
	return ""
}

// Health is the answer of a server that is up.
type Health struct {
	Status  string `json:"status"`
	Version string `json:"version"`
}
