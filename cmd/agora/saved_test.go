package main

import (
	"os"
	"testing"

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
