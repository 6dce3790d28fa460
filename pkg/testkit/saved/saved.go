// Package saved writes a test's file in each form that people save it in. It
// imports none of the product, so any package's tests can use it.
package saved

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/agora/agora/pkg/testkit/check"
)

func crlf(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }

func utf16(order unicode.Endianness, text string) string {
	return check.Must(unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text))
}

// Each runs a subtest for each form of text, which is saved as name in a new
// folder. The text should have Chinese in it, wherever its format has room.
func Each(t *testing.T, name, text string, test func(t *testing.T, folder, path string)) {
	t.Helper()
	text = strings.TrimRight(text, "\n")
	for _, form := range []struct{ name, folder, content string }{
		{"Clean", "plain", text},
		{"TrailingNewline", "plain", text + "\n"},
		{"TrailingEmptyLine", "plain", text + "\n\n"},
		{"ByteOrderMark", "plain", "\ufeff" + text},
		{"CRLF", "plain", crlf(text + "\n")},
		{"UTF16FromPowerShell", "plain", utf16(unicode.LittleEndian, crlf(text+"\n"))},
		{"UTF16BigEndian", "plain", utf16(unicode.BigEndian, text)},
		{"ChinesePath", "我的文件", text},
		{"PathWithSpaces", "My Files (old)", text},
	} {
		t.Run(form.name, func(t *testing.T) {
			folder := filepath.Join(t.TempDir(), form.folder)
			path := filepath.Join(folder, name)
			check.OK(t, os.MkdirAll(filepath.Dir(path), 0o700))
			check.OK(t, os.WriteFile(path, []byte(form.content), 0o600))
			test(t, folder, path)
		})
	}
}
