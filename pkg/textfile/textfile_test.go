package textfile_test

import (
	"crypto/rand"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/textfile"
)

func TestReadAll(t *testing.T) {
	for name, tc := range map[string]struct{ saved, want string }{
		"Empty":          {"", ""},
		"OneByte":        {"a", "a"},
		"UTF8":           {"a中\r\n", "a中\r\n"},
		"UTF8WithMark":   {"\xef\xbb\xbfa中", "a中"},
		"UTF16LE":        {"\xff\xfea\x00\x2d\x4e", "a中"},
		"UTF16BE":        {"\xfe\xff\x00a\x4e\x2d", "a中"},
		"Latin1IsIntact": {"caf\xe9", "caf\xe9"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := textfile.ReadAll(iotest.OneByteReader(strings.NewReader(tc.saved)), len(tc.want))
			if string(got) != tc.want || err != nil {
				t.Errorf("got %q, %v; want %q", got, err, tc.want)
			}
		})
	}
}

func TestReadAllStopsAtTheLimit(t *testing.T) {
	if _, err := textfile.ReadAll(rand.Reader, 1000); !errors.Is(err, textfile.ErrTooLarge) {
		t.Errorf("error is %v, want ErrTooLarge", err)
	}
}

func TestWritePrivateReplacesAPublicFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "secret")
	check.OK(t, errors.Join(os.WriteFile(path, []byte("old and longer"), 0o644), textfile.WritePrivate(path, []byte("new"))))
	if text, err := textfile.Read(path); string(text) != "new" || err != nil {
		t.Errorf("read %q, %v", text, err)
	}
	if info, _ := os.Stat(path); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("mode is %s", info.Mode())
	}
}

func TestAShellReadsAQuotedWordAsItWas(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs sh")
	}
	for _, word := range []string{"", "a/b", "it's", "my 文件", "$HOME", "~", "*", "a\n", `\"`} {
		if got, err := exec.Command("sh", "-c", "printf '[%s]' "+textfile.Quote(word)).Output(); err != nil || string(got) != "["+word+"]" {
			t.Errorf("%q came back as %q, %v", word, got, err)
		}
	}
}
