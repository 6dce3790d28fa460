//go:build unix

package bridge

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/testkit/dsh"
)

func TestSessionOnTheShapesOfALaterHost(t *testing.T) {
	node := exec.CommandContext(t.Context(), dsh.Node(t), "--no-warnings", "testdata/sessions/later_host.mjs")
	node.Stderr = os.Stderr
	in, errIn := node.StdinPipe()
	out, errOut := node.StdoutPipe()
	if err := cmp.Or(errIn, errOut, node.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = node.Wait() }) // the end of the test kills it
	ctx, host := t.Context(), &Host{id: "acme", peer: newPeer(in)}
	go func() { _ = host.peer.read(ctx, out) }()

	if _, err := host.OpenSession(ctx, SessionOptions{Resume: "old"}); !errors.Is(err, ErrNotResumable) || !strings.Contains(err.Error(), "format 3") {
		t.Errorf("resuming a log of an older format: %v", err)
	}
	session, err := host.OpenSession(ctx, SessionOptions{Resume: "stored"})
	if err != nil {
		t.Fatal(err)
	}
	ask := func() (events []SessionEvent, err error) {
		err = session.Prompt(ctx, "which preset?")
		for event := (SessionEvent{}); err == nil && event.Kind != SessionIdle; events = append(events, event) {
			event, err = session.Next(ctx)
		}
		return events, err
	}

	const want = `turn_start
text "preset "
tool_call bash c1 "{}"
text "minimal"
reply "preset minimal"
turn_end completed
idle
`
	if events, err := ask(); err != nil || showSessionEvents(events) != want {
		t.Errorf("error %v after:\n%s", err, showSessionEvents(events))
	}
	session.format = 3
	if _, err := ask(); !errors.Is(err, ErrNoTurn) {
		t.Errorf("a prompt in the older form: %v", err)
	}
	if err := cmp.Or(session.Release(ctx), session.Release(ctx)); err != nil {
		t.Error(err)
	}
}
