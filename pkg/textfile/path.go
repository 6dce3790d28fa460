package textfile

import (
	"os"
	"path/filepath"
	"strings"
)

// Abs resolves a path that a person wrote against base. It expands a leading ~,
// which no shell does in a file, and not every shell does after NAME=.
func Abs(base, path string) (string, error) {
	if rest, ok := strings.CutPrefix(path, "~"); ok && (rest == "" || os.IsPathSeparator(rest[0])) {
		dir, err := os.UserHomeDir()
		return filepath.Join(dir, rest), err
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(base, path)
	}
	return filepath.Abs(path)
}
