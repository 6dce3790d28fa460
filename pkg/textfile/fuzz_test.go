package textfile_test

import (
	"bytes"
	"encoding/pem"
	"errors"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/textfile"
)

// Text reads the same in each encoding that has a mark, and the limit counts it as UTF-8.
func FuzzReadAll(f *testing.F) {
	for _, seed := range []string{"", "a", "a中\r\n😀", "\ufeffa", "\x00\x00", "caf\xe9", "\xff\xfea"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		check.Must(textfile.ReadAll(bytes.NewReader(text), 3*len(text)))
		if !utf8.Valid(text) {
			return
		}
		for _, e := range []encoding.Encoding{unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM)} {
			saved := check.Must(e.NewEncoder().Bytes(text))
			if got, err := textfile.ReadAll(bytes.NewReader(saved), len(text)); err != nil || !bytes.Equal(got, text) {
				t.Fatalf("%q in %s was read as %q, %v", text, e, got, err)
			}
			if len(text) > 0 {
				check.Fails(t, check.Err(textfile.ReadAll(bytes.NewReader(saved), len(text)-1)), textfile.ErrTooLarge)
			}
		}
	})
}

// Every syntax error has a cause, and a line that the text has.
func FuzzSyntaxCause(f *testing.F) {
	for _, seed := range []string{"", "{\n", "[1,\n]", "// a", `"\d"`, "\"\xff\"", `{"a":1,"a":2}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if e, ok := errors.AsType[*jsontext.SyntacticError](json.Unmarshal(text, new(jsontext.Value))); ok {
			line, cause := textfile.Line(text, int(e.ByteOffset)), textfile.SyntaxCause(e)
			if line < 1 || line > 1+bytes.Count(text, []byte("\n")) || cause == "" || strings.ContainsAny(cause, "\n\x1b") {
				t.Fatalf("line %d: %q", line, cause)
			}
		}
	})
}

// A key with one letter too many is recognised.
func FuzzDidYouMean(f *testing.F) {
	f.Add("agents", uint8(2))
	f.Add("public_URL", uint8(0))
	f.Fuzz(func(t *testing.T, key string, at uint8) {
		i := min(int(at), len(key))
		hint := textfile.DidYouMean(key[:i]+"x"+key[i:], []string{key})
		if hint == "" && len(strings.Trim(key, "abcdefghijklmnopqrstuvwxyz")) == 0 && len(key) > 1 {
			t.Fatalf("%q with an x at %d has no hint", key, i)
		}
	})
}

// Text that is taken has the blocks that the library reads from it, each on the line given.
func FuzzParsePEM(f *testing.F) {
	const block = "-----BEGIN A-----\nYQ==\n-----END A-----\n"
	for _, seed := range []string{"", block, "note\r\n" + block + "# -----BEGIN\n" + block, block + " " + block, block[:20] + "\n" + block} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		blocks, _ := textfile.ParsePEM(text)
		rest, lines := []byte(text), strings.Split(text, "\n")
		for _, block := range blocks {
			var want *pem.Block
			want, rest = pem.Decode(rest)
			check.Is(t, block.Block, want)
			check.Contains(t, lines[block.Line-1], "-----BEGIN")
		}
	})
}
