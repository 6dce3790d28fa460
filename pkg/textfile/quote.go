package textfile

import (
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
)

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
