package bridge

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/agora/agora/pkg/testkit/check"
)

// pipedPeer returns a peer, a writer to it, and a function that reads its next frame.
func pipedPeer(t *testing.T) (p *peer, in io.WriteCloser, next func() string) {
	fromHost, in := io.Pipe()
	fromPeer, out := io.Pipe()
	p = newPeer(out)
	go func() { _ = p.read(t.Context(), fromHost) }()
	t.Cleanup(func() { in.Close() })
	lines := bufio.NewScanner(fromPeer)
	return p, in, func() string {
		lines.Scan()
		return strings.TrimPrefix(lines.Text(), string(rune(frameMark)))
	}
}

func TestAnswerFollowsEarlierNotifications(t *testing.T) {
	p, in, next := pipedPeer(t)
	const count = 1000
	heard := 0
	p.listen("n", func(body json.RawMessage) {
		if string(body) == strconv.Itoa(heard) {
			heard++
		}
	})
	go func() {
		next()
		for i := range count {
			fmt.Fprintf(in, `{"method":"n","body":%d}`+"\n", i)
		}
		fmt.Fprintln(in, `{"id":1}`)
	}()
	if err := p.call(t.Context(), "m", nil, nil); err != nil || heard != count {
		t.Errorf("call = %v after %d notifications in order, want %d", err, heard, count)
	}
}

func TestCallEndsWithItsContextOrTheHost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, in, next := pipedPeer(t)
		ctx, cancel := context.WithCancel(t.Context())
		ended := make(chan error)
		go func() { ended <- p.call(ctx, "m", nil, nil) }()
		next()
		cancel()
		if frame, err := next(), <-ended; frame != `{"cancel":1}` || !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled call sent %s and returned %v", frame, err)
		}

		go func() { ended <- p.call(t.Context(), "m", nil, nil) }()
		next()
		fmt.Fprintln(in, `{"id":1,"error":"too late"}`)
		in.Close()
		if err := <-ended; !errors.Is(err, ErrHostGone) {
			t.Errorf("a call to a host that ended returned %v", err)
		}
	})
}

func TestServeRefusesInputThatIsNotDSHs(t *testing.T) {
	err := (&Plugin{Package: "p", ID: "p"}).serve(t.Context(), strings.NewReader("hello\n"), io.Discard)
	check.Refused(t, err, "DSH, which is what should start this command")
}

func TestALinePastTheLimitIsNotReadToItsEnd(t *testing.T) {
	atLimit := `{"method":"n"}` + strings.Repeat(" ", maxFrame-len(`{"method":"n"}`)) + "\n"
	endless := strings.NewReader(strings.Repeat(" ", maxFrame+1<<20))
	p, heard := newPeer(io.Discard), false
	p.listen("n", func(json.RawMessage) { heard = true })
	err := p.read(t.Context(), io.MultiReader(strings.NewReader(atLimit), endless))
	if !heard || endless.Len() == 0 || !strings.Contains(fmt.Sprint(err), "limited to 32 MiB") {
		t.Errorf("heard the first line: %t; left %d bytes of the second, and returned %v", heard, endless.Len(), err)
	}
}

// JavaScript tells these two keys apart, and Go reads both as U+FFFD.
func TestABodyThatCannotBeReadFailsOnlyItsCall(t *testing.T) {
	var out strings.Builder
	p := newPeer(&out)
	handle(p, "m", func(context.Context, map[string]int) (string, error) { return "ran", nil })
	err := p.read(t.Context(), strings.NewReader(`{"id":1,"method":"m","body":{"\ud800":1,"\ud801":2}}`+"\n"+`{"id":2,"method":"m"}`+"\n"))
	p.drain()
	check.OK(t, err)
	check.Contains(t, out.String(), `{"id":1,"error":`, `{"id":2,"body":"ran"}`)
}

// Whatever comes in, all that goes out is frames.
func FuzzPeer(f *testing.F) {
	for _, seed := range []string{`{"id":1,"method":"m","body":[1]}`, `{"id":1,"method":"x"}` + "\n" + `{"cancel":1}`, `{"id":1,"error":""}`, `{"method":"m"}`, "null", "\x1e{"} {
		f.Add(seed + "\n")
	}
	f.Fuzz(func(t *testing.T, input string) {
		var out strings.Builder
		p := newPeer(&out)
		handle(p, "m", func(_ context.Context, body any) (any, error) { return body, nil })
		_ = p.read(t.Context(), strings.NewReader(input))
		p.drain()
		for line := range strings.Lines(out.String()) {
			if line[0] != frameMark || !json.Valid([]byte(line[1:])) {
				t.Fatalf("it wrote %q", line)
			}
		}
	})
}
