package server

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/api/route"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/metrics"
)

// maxCallerBytes bounds the request bodies that one caller has in the server's memory.
const maxCallerBytes = 256 << 20

// admission is the verdict on a request: who sent it, or why it is refused. A
// route learns it when it authenticates, so each protocol words a refusal for
// load in its own way, and routes that need no token are never refused.
type admission struct {
	caller *hub.Caller
	err    error
	over   metrics.Limit // that the request is past, if any
}

type admissionKey struct{}

// serveAdmitted counts a request against the bounds on load while it is served.
func (s *Server) serveAdmitted(w http.ResponseWriter, r *http.Request) {
	var verdict admission
	r = r.WithContext(context.WithValue(r.Context(), admissionKey{}, &verdict))
	if s.connections.overLimit() {
		w.Header().Set("Connection", "close")
		if !s.matches(r, func(spec *route.Spec) bool { return spec.NeverShed || spec == route.Metrics }) {
			verdict.over = metrics.Connections
			s.mux.ServeHTTP(w, r)
			return
		}
	}
	if verdict.caller, verdict.err = s.identify(r); verdict.err == nil {
		held := &share{load: &s.load, caller: verdict.caller.Name()}
		defer held.set(usage{})
		over := held.take(r).over(s.settings.MaxStreams)
		if over != "" && !s.matches(r, func(spec *route.Spec) bool { return spec.NeverShed }) {
			verdict.over = over
		}
	}
	s.mux.ServeHTTP(w, r)
	if verdict.err != nil && r.ContentLength != 0 {
		// net/http waits for the rest of a body. A stranger must not hold a connection in use that way.
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(silencePatience))
	}
}

// matches reports whether r is for a REST route that passes the test.
func (s *Server) matches(r *http.Request, test func(*route.Spec) bool) bool {
	_, pattern := s.mux.Handler(r)
	return slices.ContainsFunc(route.All(), func(spec *route.Spec) bool { return test(spec) && spec.Pattern() == pattern })
}

// authenticate returns the sender of a request that is within the bounds on load.
func (s *Server) authenticate(r *http.Request) (*hub.Caller, error) {
	verdict, served := r.Context().Value(admissionKey{}).(*admission)
	switch {
	case !served:
		return s.identify(r)
	case verdict.over != "":
		return nil, s.shed(verdict)
	}
	return verdict.caller, verdict.err
}

func errTooManyConnections() error {
	return agora.Errorf(agora.ErrUnavailable, "the server is at its --max-connections; try again")
}

// shed records a refusal for load, and returns its error.
func (s *Server) shed(verdict *admission) error {
	s.metrics.Shed(verdict.over)
	if verdict.over == metrics.Connections {
		s.logger.Warn("refusing requests at the connection limit", "limit", s.connections.limit)
		return errTooManyConnections()
	}
	s.logger.Warn("refusing a caller that has too much open", "caller", verdict.caller.Name(), "limit", verdict.over)
	if verdict.over == metrics.Bytes {
		return agora.Errorf(agora.ErrOverloaded, "your open requests hold more than %d MiB together; try again when some have ended", maxCallerBytes>>20)
	}
	return agora.Errorf(agora.ErrOverloaded,
		"you have %d requests and streams open, which is the server's --max-streams; close some or try again", s.settings.MaxStreams)
}

// usage is what a caller has open on this server.
type usage struct {
	requests int
	bytes    int64
}

func (u usage) over(maxRequests int) metrics.Limit {
	switch {
	case u.requests > maxRequests:
		return metrics.Streams
	case u.bytes > maxCallerBytes:
		return metrics.Bytes
	}
	return ""
}

type callerLoad struct {
	mu     sync.Mutex
	byName map[string]usage
}

// share is one request's part of its caller's usage.
type share struct {
	load   *callerLoad
	caller string
	usage
}

// take charges for r, and returns the caller's total.
func (s *share) take(r *http.Request) usage {
	if r.ContentLength >= 0 {
		return s.set(usage{1, min(r.ContentLength, agora.MaxWorkerBodyBytes)})
	}
	r.Body = &meteredBody{ReadCloser: r.Body, share: s}
	return s.set(usage{1, agora.MaxBodyBytes})
}

// set changes the share, and returns the caller's total.
func (s *share) set(to usage) usage {
	s.load.mu.Lock()
	defer s.load.mu.Unlock()
	total := s.load.byName[s.caller]
	total = usage{total.requests + to.requests - s.requests, total.bytes + to.bytes - s.bytes}
	s.load.byName[s.caller], s.usage = total, to
	if total.requests == 0 {
		delete(s.load.byName, s.caller)
	}
	return total
}

// meteredBody replaces the guess at a chunked body's size with the real one.
// Otherwise a stream that a few bytes opened would hold megabytes for its whole life.
type meteredBody struct {
	io.ReadCloser
	share *share
	size  int64
}

func (b *meteredBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if b.size += int64(n); errors.Is(err, io.EOF) || b.size > b.share.bytes {
		b.share.set(usage{1, b.size})
	}
	return n, err
}
