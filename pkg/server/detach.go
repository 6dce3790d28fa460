package server

import (
	"context"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"runtime/debug"

	"golang.org/x/sync/semaphore"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/httpx"
)

// net/http keeps some 30 KiB of buffers, headers and stack for as long as a
// handler runs. So a crowded server takes each new stream's connection from it,
// and lets the handler return. The price is that the connection closes with the
// stream, which is why a server with few connections does not.

// crowd is how many connections may be in use before new streams are detached.
const crowd = 1024

// detachedStreams are those that have left net/http, whose Shutdown knows nothing of them.
type detachedStreams struct {
	*edge
	ctx     context.Context     // ends them
	running *semaphore.Weighted // each holds one
}

func newDetachedStreams(ctx context.Context, e *edge) *detachedStreams {
	return &detachedStreams{edge: e, ctx: ctx, running: semaphore.NewWeighted(math.MaxInt64)}
}

// offer returns the way to detach r's stream, or nil if it is to stay. Only
// HTTP/1.1 has both a connection to itself and a body that is sent in chunks.
func (d *detachedStreams) offer(w http.ResponseWriter, r *http.Request) *detacher {
	if d.connections.inUse.Load() <= d.crowd || r.Proto != "HTTP/1.1" || r.Method == http.MethodHead {
		return nil
	}
	return &detacher{streams: d, w: w, done: r.Context().Done()}
}

// shutdown lets no more streams in, and waits for the others until grace ends.
func (d *detachedStreams) shutdown(grace context.Context) error {
	return d.running.Acquire(grace, math.MaxInt64)
}

// detacher is one request's [httpx.Detacher].
type detacher struct {
	streams *detachedStreams
	// These two are as net/http made them.
	w    http.ResponseWriter
	done <-chan struct{}

	detached bool
}

func (d *detacher) Detach(w http.ResponseWriter, r *http.Request, write func(context.Context, http.ResponseWriter)) bool {
	// A handler that wrapped the writer, or has its own way to end the request
	// (as a change of a shared token does), would lose its hold on the stream.
	if w != d.w || r.Context().Done() != d.done || !d.streams.running.TryAcquire(1) {
		return false
	}
	w.Header().Set("Connection", "close")
	w.WriteHeader(http.StatusOK)
	httpx.LimitWrite(w, 0)
	conn, _, err := http.NewResponseController(w).Hijack() // sends the header
	if err != nil {
		d.streams.running.Release(1)
		return false
	}
	d.detached = true
	d.streams.connections.adopt(conn)
	go d.streams.serve(conn, takeShare(r), write)
	return true
}

// serve does for a stream what net/http does around a handler.
func (d *detachedStreams) serve(conn net.Conn, held *share, write func(context.Context, http.ResponseWriter)) {
	ctx, cancel := context.WithCancel(d.ctx)
	body := chunkedBody{conn}
	defer func() {
		if held != nil {
			held.set(usage{})
		}
		if failure := recover(); failure != nil {
			d.logger.Error("a request panicked", "error", fmt.Sprintf("%v\n%s", failure, debug.Stack()))
		} else {
			body.end()
		}
		_ = conn.Close()
		d.connections.track(conn, http.StateClosed)
		d.running.Release(1)
	}()
	go func() {
		defer cancel()
		awaitClose(conn)
	}()
	write(ctx, body)
}

// awaitClose returns when either side has closed conn, or the reader has sent more
// than could be left of its request.
func awaitClose(conn net.Conn) {
	unread := make([]byte, 64) // io.Discard would hold 8 KiB
	for rest := io.LimitReader(conn, agora.MaxBodyBytes+1); ; {
		if _, err := rest.Read(unread); err != nil {
			return
		}
	}
}
