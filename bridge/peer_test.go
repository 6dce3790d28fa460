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
	if err == nil || !strings.Contains(err.Error(), "DSH, which is what should start this command") {
		t.Errorf("got %v, want a hint", err)
	}
}
