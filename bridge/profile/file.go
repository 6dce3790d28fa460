package profile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/moby/sys/atomicwriter"

	"github.com/agora/agora/pkg/textfile"
)

// FileError is a fault in one of a profile's files.
type FileError struct {
	Path  string
	Line  int // from 1, or 0 if the fault is on no one line
	Cause string
}

func (e *FileError) Error() string {
	if e.Line == 0 {
		return e.Path + ": " + e.Cause
	}
	return fmt.Sprintf("%s:%d: %s", e.Path, e.Line, e.Cause)
}

// file is a text file that the user may have edited.
type file struct {
	path string
	text string
	// mark is the UTF-8 byte-order mark, if the file has one.
	mark string
	// utf16 says that the file is in an encoding that DSH cannot read.
	utf16 bool
	// saved is what is on disk, or nil if there is no such file.
	saved []byte
}

// readFile returns a file, whose text is initial if it does not exist.
func readFile(path, initial string) (file, error) {
	disk, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return file{path: path, text: initial}, nil
	} else if err != nil {
		return file{}, err
	}
	defer disk.Close()
	raw := bytes.NewBuffer([]byte{})
	text, err := textfile.ReadAll(io.TeeReader(disk, raw), textfile.MaxBytes)
	if err != nil {
		return file{}, &FileError{Path: path, Cause: err.Error()}
	}
	f := file{path: path, text: string(text), saved: raw.Bytes()}
	if mark, unchanged := bytes.CutSuffix(f.saved, text); unchanged && len(mark) != len("\xff\xfe") {
		f.mark = string(mark)
	} else {
		f.utf16 = true
	}
	return f, nil
}

func (f *file) errorf(line int, format string, args ...any) error {
	return &FileError{Path: f.path, Line: line, Cause: fmt.Sprintf(format, args...)}
}

// withLineEndings gives text the line ending of the file's first line.
func (f *file) withLineEndings(text string) string {
	switch i := strings.IndexAny(f.text, "\r\n"); {
	case i < 0 || f.text[i] == '\n':
		return text
	case strings.HasPrefix(f.text[i:], "\r\n"):
		return strings.ReplaceAll(text, "\n", "\r\n")
	default:
		return strings.ReplaceAll(text, "\n", "\r")
	}
}

// save writes the file as UTF-8, unless that would change nothing. It keeps the
// file's permissions, and writes through a link. A new file is private, since
// rows hold tokens.
func (f *file) save() error {
	data := []byte(f.mark + f.text)
	if f.saved == nil {
		return textfile.WritePrivate(f.path, data)
	} else if bytes.Equal(data, f.saved) {
		return nil
	}
	target, err := filepath.EvalSymlinks(f.path)
	if err != nil {
		return err
	}
	info, err := os.Stat(target)
	if err != nil {
		return err
	}
	return atomicwriter.WriteFile(target, data, info.Mode().Perm())
}
