package httpx

import (
	"bytes"
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/agora/agora/pkg/agora"
)

// KeepAlive is the longest that an open [Stream] stays silent.
const KeepAlive = 10 * time.Second

// Stream writes server-sent events. One goroutine adds and flushes them.
type Stream struct {
	frames *bytes.Buffer // nil between batches, so that an idle stream holds none

	mu        sync.Mutex // orders writes between that goroutine and keepAlive
	w         http.ResponseWriter
	keepAlive *time.Timer
	closed    bool
}

// ServeStream answers r with the events that run adds and flushes. Its context
// ends when r's would, but may lack r's values.
//
// If r has a [Detacher], run may outlive the handler. So it must release what it
// needs by itself, and should refer to neither w nor r, which hold much memory.
func ServeStream(w http.ResponseWriter, r *http.Request, run func(context.Context, *Stream)) {
	header := w.Header()
	header.Set("Content-Type", "text/event-stream")
	header.Set("Cache-Control", "no-cache, no-transform")
	header.Set("X-Accel-Buffering", "no")
	write := func(ctx context.Context, w http.ResponseWriter) {
		s := newStream(w)
		defer s.close()
		run(ctx, s)
	}
	if d, offered := r.Context().Value(detacherKey{}).(Detacher); !offered || !d.Detach(w, r, write) {
		write(r.Context(), w)
	}
}

func newStream(w http.ResponseWriter) *Stream {
	s := &Stream{w: w}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.keepAlive = time.AfterFunc(KeepAlive, func() { _ = s.write([]byte(": keep-alive\n\n")) })
	return s
}

// Add buffers one event, whose data is v as JSON. An empty id is left out, and
// no id may hold a line break. With an error, nothing is added.
func (s *Stream) Add(id []byte, v any) error {
	return s.AddFunc(id, func(data *bytes.Buffer) error { return agora.AppendJSON(data, v) })
}

// AddFunc is like Add, for data that appendData writes, with no line break.
func (s *Stream) AddFunc(id []byte, appendData func(*bytes.Buffer) error) error {
	if s.frames == nil {
		s.frames = takeBuffer()
	}
	before := s.frames.Len()
	if len(id) > 0 {
		s.frames.WriteString("id: ")
		s.frames.Write(id)
		s.frames.WriteByte('\n')
	}
	s.frames.WriteString("data: ")
	if err := appendData(s.frames); err != nil {
		s.frames.Truncate(before)
		return err
	}
	s.frames.WriteString("\n\n")
	return nil
}

// Flush sends the buffered events in one write. An error means that the reader has gone.
func (s *Stream) Flush() error {
	frames := s.frames
	if frames == nil {
		return s.write(nil)
	}
	s.frames = nil
	defer releaseBuffer(frames)
	return s.write(frames.Bytes())
}

func (s *Stream) write(data []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return http.ErrAbortHandler
	}
	if len(data) > 0 {
		s.keepAlive.Reset(KeepAlive)
	}
	LimitWrite(s.w, len(data)) // a reader that is dropped can resume from its last event id
	if _, err := s.w.Write(data); err != nil {
		return err
	}
	return http.NewResponseController(s.w).Flush()
}

// close stops the keep-alives. It does not flush.
func (s *Stream) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	s.keepAlive.Stop()
}
