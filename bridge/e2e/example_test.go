//go:build unix

package e2e

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/dsh"
)

func TestExampleIsInstalledAndCalled(t *testing.T) {
	t.Parallel()
	host := dsh.New(t)
	program, archive := filepath.Join(t.TempDir(), "word count"), filepath.Join(t.TempDir(), "plugin.tgz")
	for _, words := range [][]string{{"go", "build", "-o", program, "../example"}, {program, "generate", archive}} {
		if output, err := exec.Command(words[0], words[1:]...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %v\n%s", words, err, output)
		}
	}
	host.AddPlugin("headless", archive)

	run := host.Headless(dsh.Script(dsh.Call("word_count", object{"text": "one two three"}), dsh.Say("counted"))).Exits(0)

	if stdout, stderr := run.Stdout.String(), run.Stderr.String(); stdout != "counted\n" || stderr != "" {
		t.Errorf("DSH printed %q and %q, want only the answer", stdout, stderr)
	}
	check.Contains(t, host.Model.LastRequest(t, "3 words").Texts("system")[0], "Never guess a word count")
}
