package command

import (
	"io"
	"os/exec"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
)

func TestAgentHasItsWholePromptIfTheNodeDiesAsItStarts(t *testing.T) {
	for _, prompt := range []string{"short", strings.Repeat("語", agora.MaxPromptChars)} {
		cmd := exec.Command("cat")
		s, err := attach(cmd, prompt)
		check.OK(t, err)
		defer s.close()
		check.OK(t, cmd.Start())
		s.stdin.w.Close() // as the node's death does, before any pump has run
		s.stdout.w.Close()
		got, err := io.ReadAll(s.stdout.r)
		if exit := cmd.Wait(); err != nil || exit != nil || string(got) != prompt {
			t.Errorf("the agent read %d of %d bytes (%v, %v)", len(got), len(prompt), err, exit)
		}
	}
}
