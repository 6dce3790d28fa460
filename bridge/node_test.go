//go:build unix

package bridge

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/dsh"
)

// startScript runs a script that is the JavaScript end. The caller reads its output.
func startScript(t *testing.T, path string) (*peer, io.Reader) {
	node := exec.CommandContext(t.Context(), dsh.Node(t), "--no-warnings", path)
	node.Stderr = os.Stderr
	in, out := check.Must(node.StdinPipe()), check.Must(node.StdoutPipe())
	check.OK(t, node.Start())
	t.Cleanup(func() { _ = node.Wait() }) // the end of the test kills it
	return newPeer(in), out
}

func TestABurstOfCallsWaitsForAProgramThatIsReading(t *testing.T) {
	p, out := startScript(t, "testdata/burst.mjs")
	answered := make(chan string, 1)
	handle(p, "size", func(_ context.Context, body string) (int, error) { return len(body), nil })
	p.listen("answered", func(count json.RawMessage) { answered <- string(count) })
	go func() { _ = p.read(t.Context(), out) }()
	select {
	case count := <-answered:
		if count != "70" {
			t.Errorf("%s of 70 calls were answered", count)
		}
	case <-p.gone:
		t.Error("the script gave the program up")
	}
}

func TestAProgramThatIsBehindIsKeptWhileItAnswers(t *testing.T) {
	if out, err := exec.CommandContext(t.Context(), dsh.Node(t), "--no-warnings", "testdata/behind.mjs").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

func TestSessionOnTheShapesOfALaterHost(t *testing.T) {
	p, out := startScript(t, "testdata/sessions/later_host.mjs")
	ctx, host := t.Context(), &Host{id: "acme", peer: p}
	go func() { _ = p.read(ctx, out) }()

	if _, err := host.OpenSession(ctx, SessionOptions{Resume: "old"}); !errors.Is(err, ErrNotResumable) || !strings.Contains(err.Error(), "format 3") {
		t.Errorf("resuming a log of an older format: %v", err)
	}
	session, err := host.OpenSession(ctx, SessionOptions{Resume: "stored"})
	check.OK(t, err)
	ask := func(prompt string) (events []SessionEvent, err error) {
		err = session.Prompt(ctx, prompt)
		for event := (SessionEvent{}); err == nil && event.Kind != SessionIdle; events = append(events, event) {
			event, err = session.Next(ctx)
		}
		return events, err
	}

	const want = `turn_start
text "preset "
tool_call bash c1 "{}"
tool_result bash c1 "done"
text "minimal"
reply "preset minimal"
turn_end completed
idle
`
	if events, err := ask("which preset?"); err != nil || showSessionEvents(events) != want {
		t.Errorf("error %v after:\n%s", err, showSessionEvents(events))
	}
	events, err := ask("a long result")
	check.OK(t, err)
	check.Contains(t, showSessionEvents(events), `tool_result bash c1 "[33554436 characters left out]"`, `reply "preset minimal"`)
	check.Refused(t, check.Err(ask("a long reply")), "assistant/message", "limited to 32 MiB")
	for event := (SessionEvent{}); event.Kind != SessionIdle; {
		event = check.Must(session.Next(ctx))
	}
	session.format = 3
	if _, err := ask("which preset?"); !errors.Is(err, ErrNoTurn) {
		t.Errorf("a prompt in the older form: %v", err)
	}
	if err := cmp.Or(session.Release(ctx), session.Release(ctx)); err != nil {
		t.Error(err)
	}
}
