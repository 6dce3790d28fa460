//go:build unix

package acp_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	agents "github.com/agora/agora/pkg/testkit/acp"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/dsh"
)

func TestQwenCode(t *testing.T) {
	t.Parallel()
	model, dir := dsh.NewModel(t), t.TempDir()
	env, path := agents.QwenEnv(t, model), filepath.Join(dir, "note.txt")
	qwen := func(session string) *run {
		r := shell(t, "qwen --acp")
		r.job.Dir, r.job.Env, r.job.SessionID = dir, env, session
		return r
	}

	refused := qwen("")
	refused.decide, refused.opts.Model = deny, "second"
	write := agents.WriteFile(path, "a note")
	write.Reasoning, write.Text, write.Usage = []string{"Let me ", "see."}, []string{"Writing."}, &dsh.Usage{Input: 100, Output: 7}
	refused.prompt("The word is walnut.", dsh.Script(write)).fails(agora.FailCallRefused, "denied by user:admin")
	if _, err := os.Stat(path); err == nil {
		t.Error("the file was written")
	}
	check.Equal(t, "events", refused.story(), []string{
		"0 turn_start", "1 thinking Let me see.", "1 text Writing.", `1 tool_call write_file ` + write.Calls[0].Arguments,
		"1 tool_result! write_file The call was refused (denied by user:admin: not there).", "0 turn_end blocked",
	})
	check.Equal(t, "usage", refused.result.Usage, spent(100, 7, 107, 1))
	check.Equal(t, "model", model.LastRequest(t, "walnut").Model, "second")
	if input := refused.asked[0].Input; !strings.Contains(input, `"type":"diff"`) || !strings.Contains(input, `"newText":"a note"`) {
		t.Errorf("the ask shows %s", input)
	}

	gate, resumed := model.NewGate(), qwen(refused.result.SessionID)
	resumed.onText = resumed.stop
	resumed.prompt("Go on.", dsh.Script(dsh.Reply{Text: []string{"Going on."}, Hold: gate.Name}))
	check.Equal(t, "error", fmt.Sprint(resumed.err), errStopped.Error())
	check.Equal(t, "text", resumed.text(), "Going on.")
	check.Equal(t, "usage", resumed.result.Usage, agora.Usage{ToolCalls: new(int64(0))})
	check.Equal(t, "the model saw the first turn", model.LastRequest(t, "Go on.").Saw("walnut"), true)
}
