// Package textfile handles files that people write: it decodes them, words their
// mistakes, and resolves and quotes their paths. It also writes private files.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/moby/sys/atomicwriter"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes bounds a file that [Read] accepts, counted as UTF-8.
const MaxBytes = 4 << 20

// ErrTooLarge is returned for text past the caller's limit.
var ErrTooLarge = errors.New("too large")

// Read returns a file's text, as [ReadAll] does.
func Read(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	text, err := ReadAll(f, MaxBytes)
	if errors.Is(err, ErrTooLarge) {
		return nil, fmt.Errorf("%s is %w", path, err)
	}
	return text, err
}

// Decode returns r's text as UTF-8 with no byte-order mark. Text that starts
// with a UTF-16 mark is converted. Anything else is passed on unchanged, so
// that the caller can refuse another encoding instead of misreading it.
func Decode(r io.Reader) io.Reader { return transform.NewReader(r, unicode.BOMOverride(transform.Nop)) }

// ReadAll returns all of r as [Decode] does, or [ErrTooLarge].
func ReadAll(r io.Reader, maxBytes int) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(Decode(r), int64(maxBytes)+1))
	if len(text) > maxBytes {
		return nil, fmt.Errorf("%w: the limit is %d bytes", ErrTooLarge, maxBytes)
	}
	return text, err
}

// SaveAsUTF8 says what is wrong with a text in which [NotUTF8] finds a line.
const SaveAsUTF8 = "is not valid UTF-8; save it as UTF-8"

// NotUTF8 returns the first line that shows text to be in another encoding, or 0.
// A NUL does so too: it is what UTF-16 with no byte-order mark looks like.
func NotUTF8(text string) (line int) {
	for content := range strings.Lines(text) {
		if line++; !utf8.ValidString(content) || strings.ContainsRune(content, 0) {
			return line
		}
	}
	return 0
}

// WritePrivate replaces a file with one that only its owner can read. A reader,
// even after a crash, finds the old content or the new, never a part.
func WritePrivate(path string, data []byte) error {
	if err := atomicwriter.WriteFile(path, data, 0o600); err != nil {
		return err
	}
	SyncFolder(filepath.Dir(path))
	return nil
}

// SyncFolder makes the names in a folder durable, on the systems that can.
func SyncFolder(path string) {
	if dir, err := os.Open(path); err == nil {
		_ = dir.Sync()
		dir.Close()
	}
}
