package git

import (
	"slices"
	"strings"

	"github.com/agora/agora/pkg/agora"
)

// Below reports whether path is one of folders, or in one.
func Below(path string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return path == folder || strings.HasPrefix(path, folder+"/") })
}

// Common returns the paths of a that are in b too.
func Common(a, b []string) []string {
	inB := agora.SetOf(b)
	return slices.DeleteFunc(slices.Clone(a), func(path string) bool { return !inB[path] })
}
