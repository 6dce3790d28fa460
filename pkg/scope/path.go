package scope

import (
	"errors"
	"fmt"
	"path"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// ErrOutside is in the error for a path that is not in the project.
var ErrOutside = errors.New("outside the project")

// Relative returns a path's clean form relative to root, by its text alone and
// ignoring case. Either slash parts folders. The root itself is ".".
func Relative(root, file string) (string, error) {
	if err := checkPath(file); err != nil {
		return "", err
	}
	name := path.Clean(toSlashes(file))
	inside := !leaves(name)
	if isAbsolute(toSlashes(file)) {
		name, inside = cutRoot(name, path.Clean(toSlashes(root)), false)
	}
	if !inside {
		return "", fmt.Errorf("%q is %w", file, ErrOutside)
	}
	return name, nil
}

func checkPath(file string) error {
	switch {
	case strings.TrimSpace(file) == "":
		return errors.New("the path is blank")
	case len(file) > MaxPathBytes:
		return fmt.Errorf("the path %.40q… is longer than %d bytes", file, MaxPathBytes)
	case strings.ContainsRune(file, 0):
		return fmt.Errorf("the path %q has a NUL character", file)
	}
	return nil
}

// cutRoot takes two clean paths.
func cutRoot(name, root string, exactCase bool) (string, bool) {
	for segment := range strings.SplitSeq(strings.TrimSuffix(root, "/"), "/") {
		var first string
		first, name, _ = strings.Cut(name, "/")
		if first != segment && (exactCase || fold(first) != fold(segment)) {
			return "", false
		}
	}
	return path.Clean(name), true
}

func toSlashes(s string) string { return strings.ReplaceAll(strings.TrimSpace(s), `\`, "/") }

func isAbsolute(s string) bool {
	return strings.HasPrefix(s, "/") || len(s) > 2 && s[1:3] == ":/" && 'a' <= s[0]|0x20 && s[0]|0x20 <= 'z'
}

func leaves(clean string) bool { return clean == ".." || strings.HasPrefix(clean, "../") }

func under(name, folder string) bool {
	return len(name) > len(folder) && name[len(folder)] == '/' && strings.HasPrefix(name, folder)
}

// fold gives one spelling to all names that a disk which ignores case takes for one.
func fold(name string) string {
	return strings.Map(foldRune, norm.NFC.String(name))
}

func foldRune(r rune) rune {
	if r <= unicode.MaxASCII {
		return unicode.ToUpper(r)
	}
	least := r
	for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
		least = min(least, other)
	}
	return least
}
