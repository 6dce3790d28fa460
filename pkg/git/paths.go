package git

import (
	"fmt"
	"slices"
	"strings"
)

// Some lists the first few paths, for a message.
func Some(paths []string) string {
	const most = 8
	if len(paths) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(paths[:most], ", "), len(paths)-most)
	}
	return strings.Join(paths, ", ")
}

// Below reports whether path is one of folders, or in one.
func Below(path string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return path == folder || strings.HasPrefix(path, folder+"/") })
}

func setOf(paths []string) map[string]bool {
	set := make(map[string]bool, len(paths))
	for _, path := range paths {
		set[path] = true
	}
	return set
}

// Common returns the paths of a that are in b too.
func Common(a, b []string) []string {
	inB := setOf(b)
	return slices.DeleteFunc(slices.Clone(a), func(path string) bool { return !inB[path] })
}
