package client

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"net/http"
	"strings"

	"github.com/r3labs/sse/v2"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/api/route"
)

// maxFrameBytes holds the largest event, which is one with a result.
const maxFrameBytes = 2 * agora.MaxWorkerBodyBytes

var errStopped = errors.New("the consumer has stopped")

// DispatchFollow reads a dispatch's log from a cursor to its end.
func (c *Client) DispatchFollow(ctx context.Context, p agora.DispatchFollowParams) iter.Seq2[[]agora.Event, error] {
	return func(yield func([]agora.Event, error) bool) {
		f := &feed{params: p, yield: yield}
		// A stream that closes before the end does not say why. Opening it again does.
		for !f.finished {
			if err := c.readFeed(ctx, f); err != nil {
				if !f.stopped {
					yield(nil, err)
				}
				return
			}
		}
	}
}

// readFeed reads one connection's events. It returns nil if the server closed it in good order.
func (c *Client) readFeed(ctx context.Context, f *feed) error {
	body, err := c.send(ctx, route.DispatchEvents, &f.params)
	if err != nil {
		return err
	}
	defer body.Close()
	if body.response.StatusCode == http.StatusNoContent && body.marked() {
		f.finished = true
		return nil
	}
	if !strings.HasPrefix(body.response.Header.Get("Content-Type"), "text/event-stream") {
		return c.failed(body.notAgora())
	}
	f.body = body
	frames := sse.NewEventStreamReader(f, maxFrameBytes)
	for err == nil {
		var frame []byte
		if frame, err = frames.ReadEvent(); err == nil {
			err = f.take(frame)
		}
	}
	switch {
	case !f.flush():
		return errStopped
	case f.finished:
		return nil
	case errors.Is(err, io.EOF) && ctx.Err() == nil && !f.reopened:
		f.reopened = true
		return nil
	}
	return c.failed(unreachable(body.serverURL, cmp.Or(ctx.Err(), err)))
}

// feed turns frames into batches of events.
type feed struct {
	params agora.DispatchFollowParams // After is the cursor
	yield  func([]agora.Event, error) bool
	body   io.Reader

	batch      []agora.Event
	frameBytes int // read since the last whole frame

	finished, stopped, reopened bool
}

// Read hands over the events so far before it waits for more. Its reads are
// small unless a frame is large, because the frame reader searches its whole
// buffer after each read and for each frame.
func (f *feed) Read(p []byte) (int, error) {
	if !f.flush() {
		return 0, errStopped
	}
	n, err := f.body.Read(p[:min(len(p), max(4096, f.frameBytes))])
	f.frameBytes += n
	return n, err
}

// flush reports whether the consumer wants more.
func (f *feed) flush() bool {
	if len(f.batch) > 0 && !f.stopped {
		f.stopped = !f.yield(f.batch, nil)
	}
	f.batch = nil
	return !f.stopped
}

// take adds a frame's event to the batch. A frame that was cut off fails to decode.
func (f *feed) take(frame []byte) error {
	f.frameBytes = 0
	for line := range bytes.Lines(frame) {
		data, ok := bytes.CutPrefix(line, []byte("data:"))
		if !ok {
			continue
		}
		var e agora.Event
		if agora.DecodeJSON(data, &e) != nil || e.Seq != f.params.After+1 {
			return io.ErrUnexpectedEOF
		}
		f.params.After, f.batch, f.reopened = e.Seq, append(f.batch, e), false
		f.finished = f.finished || e.Type == agora.EventFinished
	}
	return nil
}
