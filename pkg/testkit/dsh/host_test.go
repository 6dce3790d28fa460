//go:build unix

package dsh_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/dsh"
)

// writePlugin makes a plugin whose /greet command answers with its config.
func writePlugin(t *testing.T) string {
	dir := t.TempDir()
	for name, content := range map[string]string{
		"package.json": `{"name":"greeter","version":"1.0.0","type":"module","main":"index.js","dsh":{"bundle":{"patch":"./patch.yml"}}}`,
		"patch.yml":    `- insert: [{id: greeter, name: greeter}]`,
		"index.js": `export const inject = ['commands']
			export function apply(ctx, config) {
				ctx.commands.register({name: 'greet', description: 'Greet', handler: () => ({kind: 'success', text: config.word})})
			}`,
	} {
		check.OK(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return dir
}

func TestWeb(t *testing.T) {
	host := dsh.New(t)
	host.AddPlugin("web", writePlugin(t))
	host.WritePatch("web", `- {id: greeter, config: {word: hello}}`)
	web := host.Web()
	session := web.NewSession(t)

	if kind, text := session.Command(t, "/greet"); kind != "success" || text != "hello" {
		t.Errorf("/greet = %q, %q", kind, text)
	}
	turn := session.Prompt(t, "first "+dsh.Script(dsh.Bash("echo $((6*7))"), dsh.Say("do", "ne")))
	if turn.Reason != "completed" || turn.Text != "done" || len(turn.Results) != 1 || !strings.Contains(turn.Results[0].Text, "42") {
		t.Errorf("turn = %+v", turn)
	}
	if turn := session.Prompt(t, dsh.Script(dsh.Reply{Fail: "no"})); turn.Reason != "error" {
		t.Errorf("a refused request ended as %q", turn.Reason)
	}

	gate := host.Model.NewGate()
	held := dsh.Script(dsh.Reply{Text: []string{"a"}, Hold: gate.Name, Rest: []string{"b"}})
	id := session.Send(t, held)
	gate.AwaitReached(t)
	session.Cancel(t)
	gate.AwaitDropped(t)
	if turn := session.Await(t, id); turn.Reason != "aborted" {
		t.Errorf("a cancelled turn ended as %q", turn.Reason)
	}
	gate.Release()
	if turn := session.Prompt(t, held); turn.Text != "ab" {
		t.Errorf("a released reply said %q", turn.Text)
	}

	web.Kill()
	host.Web().Session(session.ID).Prompt(t, "second "+dsh.Script(dsh.Say("again")))
	if said := host.Model.LastRequest(t, "second").Texts("assistant"); !slices.Contains(said, "done") {
		t.Errorf("after a restart the model saw that it had said %q", said)
	}
}

func TestHeadless(t *testing.T) {
	host := dsh.New(t)
	host.Model.Answer(func(r dsh.Request) dsh.Reply { return dsh.Say("model ", r.Model) })
	if out := host.Headless("which model?").Exits(0).Stdout.String(); !strings.HasPrefix(out, "model deepseek") {
		t.Errorf("stdout = %q", out)
	}
}
