package main

import (
	"os"
	"testing"

	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/saved"
)

func TestPromptAsPeopleSaveIt(t *testing.T) {
	const prompt = "  总结 this:\n\n- a"
	saved.Each(t, "prompt.txt", prompt, func(t *testing.T, _, path string) {
		defer func(stdin *os.File) { os.Stdin = stdin }(os.Stdin)
		os.Stdin = check.Must(os.Open(path))
		defer os.Stdin.Close()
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
