package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/textfile"
)

// Invocation spells out commands that work when pasted into another terminal,
// in another folder.
type Invocation struct {
	// Program is the words that start the program.
	Program []string
	Home    config.Home
}

// Args returns the words of a command.
func (in Invocation) Args(args ...string) []string {
	words := slices.Concat(in.Program, args)
	if in.Home.Chosen {
		words = append(words, "--home", in.Home.Dir)
	}
	return words
}

// Line returns a command, quoted for a shell.
func (in Invocation) Line(args ...string) string {
	words := in.Args(args...)
	for i, word := range words {
		words[i] = textfile.Quote(word)
	}
	return strings.Join(words, " ")
}

// goRunPath matches where go run keeps a program: its work folder or its cache.
var goRunPath = regexp.MustCompile(`/(go-build\d+/b\d+/exe|[0-9a-f]{64}-d)/[^/]+$`)

// Self returns the words that start this program from anywhere, with no help
// from PATH. go run deletes what it built, so then they are a go run command.
func Self(name string) []string {
	exe, temporary, err := Executable()
	if err != nil {
		return []string{name}
	}
	_, source, _, _ := runtime.Caller(0)
	goTool, err := exec.LookPath("go")
	if err == nil && temporary && filepath.IsAbs(source) {
		clone := filepath.Join(source, "..", "..", "..", "..")
		return []string{goTool, "run", "-C", clone, "./cmd/" + name}
	}
	return []string{exe}
}

// Executable returns this program's file by the name that it was started with,
// since an upgrade moves the target of a link such as Homebrew's. A temporary one
// was built by go run.
func Executable() (path string, temporary bool, err error) {
	if path, err = os.Executable(); err != nil {
		return "", false, err
	}
	temporary = goRunPath.MatchString(filepath.ToSlash(path))
	if named, err := exec.LookPath(os.Args[0]); err == nil && textfile.Same(named, path) {
		path = named
	}
	path, err = filepath.Abs(path)
	return path, temporary, err
}

// ShortSelf is like [Self], but uses a bare name where PATH finds the same file.
func ShortSelf(name string) []string {
	words := Self(name)
	found, err := exec.LookPath(filepath.Base(words[0]))
	if err == nil && textfile.Same(found, words[0]) {
		words[0] = filepath.Base(words[0])
	}
	return words
}
