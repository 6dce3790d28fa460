package command

import (
	"context"
	"io"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/agora/agora/pkg/runtime"
)

// streams are a command's three pipes. Those of os/exec would tie the news of
// its exit to the end of its output, which a background child can put off for ever.
type streams struct {
	stdin, stdout, stderr pipe
	unsent                string // of the input
	pumps                 sync.WaitGroup
	writing               atomic.Int32
	ended                 chan struct{} // closed when both outputs have ended
}

type pipe struct{ r, w *os.File }

func attach(cmd *exec.Cmd, input string) (*streams, error) {
	s := &streams{ended: make(chan struct{})}
	for _, p := range s.pipes() {
		var err error
		if p.r, p.w, err = os.Pipe(); err != nil {
			s.close()
			return nil, err
		}
	}
	s.unsent = preload(s.stdin.w, input)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = s.stdin.r, s.stdout.w, s.stderr.w
	return s, nil
}

func (s *streams) pipes() []*pipe { return []*pipe{&s.stdin, &s.stdout, &s.stderr} }

// pump moves data to and from the started command. A pipe fails only by being closed,
// and a command is free to leave its input unread, so there is no error to report.
func (s *streams) pump(stdout, stderr io.Writer) {
	for _, childEnd := range []*os.File{s.stdin.r, s.stdout.w, s.stderr.w} {
		childEnd.Close()
	}
	s.pumps.Go(func() {
		_, _ = s.stdin.w.WriteString(s.unsent)
		s.stdin.w.Close()
	})
	s.pumps.Go(func() {
		var other sync.WaitGroup
		other.Go(func() { s.copyText(stderr, s.stderr.r) })
		s.copyText(stdout, s.stdout.r)
		other.Wait()
		close(s.ended)
	})
}

// copyText writes only whole characters of UTF-8.
func (s *streams) copyText(to io.Writer, from *os.File) {
	// The decoder's Reader would hold back the text before a split character too.
	text := transform.NewWriter(tracked{to, &s.writing}, unicode.UTF8.NewDecoder())
	_, _ = io.Copy(text, from)
	text.Close()
}

// tracked counts the writes that are under way.
type tracked struct {
	io.Writer
	writing *atomic.Int32
}

func (w tracked) Write(p []byte) (int, error) {
	w.writing.Add(1)
	defer w.writing.Add(-1)
	return w.Writer.Write(p)
}

// drain waits for the last output of a tree that was killed. It gives up on a pipe
// that an escaped process keeps open, but not while the delay is on our side.
func (s *streams) drain(ctx context.Context) {
	for !ClosedWithin(s.ended, pipePatience) {
		if s.writing.Load() == 0 || ctx.Err() != nil {
			return
		}
	}
}

// close stops the pumps and waits for them. It may be called again.
func (s *streams) close() {
	for _, p := range s.pipes() {
		p.r.Close()
		p.w.Close()
	}
	s.pumps.Wait()
}

// answerWriter emits what is written to it as the answer's text.
type answerWriter struct {
	sink    runtime.Sink
	started bool
}

func (w *answerWriter) Write(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	if !w.started {
		w.started = true
		w.sink.Emit(runtime.Progress("response_started", 60))
	}
	w.sink.Emit(runtime.Text(string(p)))
	return len(p), nil
}
