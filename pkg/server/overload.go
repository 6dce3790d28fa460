package server

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/api/route"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/metrics"
)

// admission is the verdict on a request: who sent it, or why it is refused. A
// route learns it when it authenticates, so each protocol words a refusal for
// load in its own way, and routes that need no token are never refused.
type admission struct {
	caller *hub.Caller
	err    error
	over   metrics.Limit // that the request is past, if any
	held   *share        // nil unless the sender is known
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
		}
	}
	if verdict.over == "" {
		verdict.caller, verdict.err = s.identify(r)
	}
	identified := verdict.over == "" && verdict.err == nil
	if identified {
		verdict.held = &share{load: &s.load, caller: verdict.caller.Name()}
		defer verdict.held.set(usage{})
		verdict.over = s.charge(verdict.held, r)
	}
	s.mux.ServeHTTP(w, r)
	if !identified && r.ContentLength != 0 {
		// net/http waits for the rest of a body. A stranger must not hold a connection in use that way.
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(silencePatience))
	}
}

// takeShare returns r's part of its caller's usage, or nil, which then counts
// past the end of the handler, until it is set to nothing.
func takeShare(r *http.Request) *share {
	verdict, served := r.Context().Value(admissionKey{}).(*admission)
	if !served || verdict.held == nil {
		return nil
	}
	taken := *verdict.held
	verdict.held.usage = usage{}
	return &taken
}

// charge adds r to its caller's usage, and returns the limit that it is shed for, if any.
func (s *Server) charge(held *share, r *http.Request) metrics.Limit {
	size := min(r.ContentLength, agora.MaxWorkerBodyBytes)
	if size < 0 {
		size = agora.MaxBodyBytes
		r.Body = &meteredBody{ReadCloser: r.Body, share: held, outgrown: func() error {
			if s.neverShed(r) {
				return nil
			}
			return s.shed(metrics.Bytes, held.caller)
		}}
	}
	if over := held.set(usage{1, size}).over(s.settings.MaxStreams); over != "" && !s.neverShed(r) {
		return over
	}
	return ""
}

func (s *Server) neverShed(r *http.Request) bool {
	return s.matches(r, func(spec *route.Spec) bool { return spec.NeverShed })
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
	case verdict.over == metrics.Connections:
		s.metrics.Shed(verdict.over)
		s.logger.Warn("refusing requests at the connection limit", "limit", s.connections.limit)
		return nil, errTooManyConnections
	case verdict.over != "":
		return nil, s.shed(verdict.over, verdict.caller.Name())
	}
	return verdict.caller, verdict.err
}

var errTooManyConnections error = agora.Errorf(agora.ErrUnavailable, "the server is at its --max-connections; try again")

// shed records the refusal of a caller that has too much open, and returns its error.
func (s *Server) shed(over metrics.Limit, caller string) error {
	s.metrics.Shed(over)
	s.logger.Warn("refusing a caller that has too much open", "caller", caller, "limit", over)
	if over == metrics.Bytes {
		return agora.Errorf(agora.ErrOverloaded, "your open requests hold more than %d MiB together; try again when some have ended", maxCallerBytes>>20)
	}
	return agora.Errorf(agora.ErrOverloaded,
		"you have %d requests and streams open, which is the server's --max-streams; close some or try again", s.settings.MaxStreams)
}
