package httpx

import (
	"net/http"
	"strconv"
	"sync"
	"time"
)

// KeepAlive is the longest that an open [Stream] stays silent.
const KeepAlive = 10 * time.Second

// writeTimeout is how long a reader may refuse bytes before it is dropped. It
// can resume from its last event id.
const writeTimeout = time.Minute

// Stream writes server-sent events. One goroutine adds and flushes them, and
// must call Close before its handler returns.
type Stream struct {
	frames []byte

	mu        sync.Mutex // orders writes between that goroutine and keepAlive
	w         http.ResponseWriter
	keepAlive *time.Timer
	closed    bool
}

// NewStream commits the reply to be an event stream. The headers go out with
// the first Flush.
func NewStream(w http.ResponseWriter) *Stream {
	header := w.Header()
	header.Set("Content-Type", "text/event-stream")
	header.Set("Cache-Control", "no-cache, no-transform")
	header.Set("X-Accel-Buffering", "no")
	s := &Stream{w: w}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.keepAlive = time.AfterFunc(KeepAlive, func() { _ = s.write([]byte(": keep-alive\n\n")) })
	return s
}

// Add buffers one event. Its data must hold no line break. An id of 0 is left out.
func (s *Stream) Add(id int64, data []byte) {
	if id != 0 {
		s.frames = append(strconv.AppendInt(append(s.frames, "id: "...), id, 10), '\n')
	}
	s.frames = append(append(append(s.frames, "data: "...), data...), "\n\n"...)
}

// AddWithID is like Add, for an id that is not just a number. It must hold no line break.
func (s *Stream) AddWithID(id, data []byte) {
	s.frames = append(append(append(s.frames, "id: "...), id...), '\n')
	s.Add(0, data)
}

// Flush sends the buffered events in one write. An error means that the reader has gone.
func (s *Stream) Flush() error {
	err := s.write(s.frames)
	if s.frames = s.frames[:0]; cap(s.frames) > 16<<10 {
		s.frames = nil // an idle stream should not pin its largest batch
	}
	return err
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
	control := http.NewResponseController(s.w)
	_ = control.SetWriteDeadline(time.Now().Add(writeTimeout))
	if _, err := s.w.Write(data); err != nil {
		return err
	}
	return control.Flush()
}

// Close stops the keep-alives. It does not flush.
func (s *Stream) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	s.keepAlive.Stop()
}
