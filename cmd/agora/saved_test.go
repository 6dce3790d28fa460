package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/saved"
)

func stdinFrom(t *testing.T, path string) {
	before, file := os.Stdin, check.Must(os.Open(path))
	os.Stdin = file
	t.Cleanup(func() {
		os.Stdin = before
		file.Close()
	})
}

func TestPromptAsPeopleSaveIt(t *testing.T) {
	const prompt = "  总结 this:\n\n- a"
	saved.Each(t, "prompt.txt", prompt, func(t *testing.T, _, path string) {
		stdinFrom(t, path)
		if got := check.Must(readText("prompt", nil)); got != prompt {
			t.Errorf("read %q, want %q", got, prompt)
		}
	})
}

func TestAPromptKeepsMixedLineEnds(t *testing.T) {
	const diff = "@@ -1 +1 @@\n-a\r\n+a"
	if got := asTyped(diff + "\n"); got != diff {
		t.Errorf("got %q, want %q", got, diff)
	}
}

func TestPasswordsAsPeopleSaveThem(t *testing.T) {
	saved.Each(t, "passwords.txt", "芝麻 开门\nsecond", func(t *testing.T, _, path string) {
		stdinFrom(t, path)
		source := newPasswordSource()
		for _, want := range []string{"芝麻 开门", "second"} {
			if got := check.Must(source.ask(t.Context(), "password")); got != want {
				t.Errorf("read %q, want %q", got, want)
			}
		}
	})
}

func TestAPromptInAnotherEncodingIsRefusedWithItsLine(t *testing.T) {
	for saved, want := range map[string]string{
		"h\x00i\x00":                 "line 1", // UTF-16 with no mark
		"one\nt\x00w\x00o\x00":       "line 2", // what PowerShell's >> adds
		"one\ntwo\n\xc4\xe3\xba\xc3": "line 3", // GBK
	} {
		path := filepath.Join(t.TempDir(), "prompt.txt")
		check.Write(t, path, saved)
		stdinFrom(t, path)
		check.Fails(t, check.Err(readText("prompt", nil)), agora.ErrInvalid, want, "save it as UTF-8")
	}
}
