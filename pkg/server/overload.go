package server

import (
	"cmp"
	"net/http"
	"slices"
	"sync"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/api/route"
	"github.com/agora/agora/pkg/httpx"
)

// maxCallerBytes bounds the request bodies that one caller has in the server's memory.
const maxCallerBytes = 256 << 20

var errTooManyConnections error = agora.Errorf(agora.ErrUnavailable, "the server is at its --max-connections; try again")

// serveOrShed applies the bounds on load to every route alike, REST or not.
func (s *Server) serveOrShed(w http.ResponseWriter, r *http.Request) {
	var refusal error
	if s.connections.overLimit() {
		refusal = errTooManyConnections
		w.Header().Set("Connection", "close")
	}
	// A request with no good token costs nothing to refuse, and its route will.
	if caller, err := s.authenticate(r); err == nil {
		cost := usage{requests: 1, bytes: min(r.ContentLength, agora.MaxWorkerBodyBytes)}
		if cost.bytes < 0 {
			cost.bytes = agora.MaxBodyBytes
		}
		total := s.load.add(caller.Name(), cost)
		defer s.load.add(caller.Name(), usage{-cost.requests, -cost.bytes})
		refusal = cmp.Or(refusal, total.excess(s.settings.MaxStreams))
	}
	if refusal != nil && !s.neverShed(r) {
		httpx.WriteError(w, refusal)
		return
	}
	s.mux.ServeHTTP(w, r)
}

func (s *Server) neverShed(r *http.Request) bool {
	_, pattern := s.mux.Handler(r)
	return slices.ContainsFunc(route.All(), func(spec *route.Spec) bool { return spec.NeverShed && spec.Pattern() == pattern })
}

// usage is what a caller has open on this server.
type usage struct {
	requests int
	bytes    int64
}

func (u usage) excess(maxRequests int) error {
	switch {
	case u.requests > maxRequests:
		return agora.Errorf(agora.ErrOverloaded, "you have %d requests and streams open, which is the server's --max-streams; close some or try again", maxRequests)
	case u.bytes > maxCallerBytes:
		return agora.Errorf(agora.ErrOverloaded, "your open requests hold more than %d MiB together; try again when some have ended", maxCallerBytes>>20)
	}
	return nil
}

type callerLoad struct {
	mu     sync.Mutex
	byName map[string]usage
}

// add changes a caller's usage, and returns the new total.
func (l *callerLoad) add(name string, change usage) usage {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byName == nil {
		l.byName = map[string]usage{}
	}
	before := l.byName[name]
	after := usage{before.requests + change.requests, before.bytes + change.bytes}
	l.byName[name] = after
	return after
}
