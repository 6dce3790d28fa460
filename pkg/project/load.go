package project

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/textfile"
)

// File is where the project file is, from the project's root.
const File = ".dsh/gac/project.json"

// MaxBytes bounds the file, counted as UTF-8.
const MaxBytes = 256 << 10

// ErrAbsent says that a folder has no project file, and so is not governed. It is
// also an [fs.ErrNotExist].
var ErrAbsent error = absentError{}

type absentError struct{}

func (absentError) Error() string { return "there is no " + File }
func (absentError) Unwrap() error { return fs.ErrNotExist }

// Load reads the project whose root is the given folder; it does not search
// upwards. Any error but [ErrAbsent] must block writes.
func Load(root string) (*Project, error) {
	path := filepath.Join(root, File)
	text, err := readFile(path)
	if err != nil {
		return nil, err
	}
	if root, err = filepath.Abs(root); err != nil {
		return nil, err
	}
	return parse(root, path, text)
}

// Parse reads a project file's bytes, in any encoding that [textfile] takes. Its
// error is an [agora.ErrInvalid] that names the line or key, and the cause.
func Parse(data []byte) (*Project, error) {
	text, err := readText(File, bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	return parse("", File, text)
}

func readFile(path string) (string, error) {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return "", ErrAbsent
	}
	// Opening a pipe would wait for ever.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return "", invalid(path, "it is not a file")
	}
	f, err := os.Open(path)
	if err != nil {
		return "", invalid(path, err.Error())
	}
	defer f.Close()
	return readText(path, f)
}

func readText(path string, r io.Reader) (string, error) {
	text, err := textfile.ReadAll(r, MaxBytes)
	if err != nil {
		return "", invalid(path, err.Error())
	}
	return string(text), nil
}

func parse(root, path, text string) (*Project, error) {
	// In JSON a carriage return can only be white space.
	doc := &document{root: root, path: path, text: strings.ReplaceAll(text, "\r", "")}
	if err := checkSyntax(path, text); err != nil {
		return nil, err
	}
	p := &Project{Text: doc.text, Hash: agora.ContentHash([]byte(strings.TrimSpace(doc.text) + "\n"))}
	p.read(value{doc: doc, Result: gjson.Parse(doc.text)}.section())
	if doc.err != nil {
		return nil, doc.err
	}
	p.Warnings = doc.warnings
	return p, nil
}

func checkSyntax(path, text string) error {
	if line := textfile.NotUTF8(text); line > 0 {
		return invalid(fmt.Sprintf("%s, line %d", path, line), "it "+textfile.SaveAsUTF8)
	}
	if strings.TrimSpace(text) == "" {
		return invalid(path, "it is empty")
	}
	decoder := jsontext.NewDecoder(strings.NewReader(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	_, err := decoder.ReadValue()
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return invalid(atLine(path, text, int(syntax.ByteOffset)), "it is not JSON: "+textfile.SyntaxCause(syntax))
	} else if err != nil {
		return invalid(path, "it is not JSON: "+err.Error())
	}
	if rest := strings.TrimLeft(text[decoder.InputOffset():], " \t\r\n"); rest != "" {
		return invalid(atLine(path, text, len(text)-len(rest)), "it is not JSON: there is more after the end")
	}
	return nil
}

func atLine(path, text string, offset int) string {
	return fmt.Sprintf("%s, line %d", path, textfile.Line(text, offset))
}

func invalid(where, cause string) error {
	return agora.Errorf(agora.ErrInvalid, "GAC_PROJECT_ADAPTER_INVALID: %s: %s", where, cause)
}
