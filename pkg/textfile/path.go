package textfile

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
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

// Same reports whether two paths lead to one file or folder.
func Same(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

var plainWord = regexp.MustCompile(`^[\pL\pN_./:=@%+,-]+$`)

// Quote returns word as a shell must be given it.
func Quote(word string) string {
	switch {
	case plainWord.MatchString(filepath.ToSlash(word)):
		return word
	case runtime.GOOS == "windows":
		return `"` + word + `"`
	default:
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
}
