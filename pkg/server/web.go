package server

import (
	"context"
	"log"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/agora/agora/pkg/api/route"
	"github.com/agora/agora/pkg/httpx"
)

// How long a peer may keep a connection waiting. There is no limit on a whole
// answer, which may be a stream; httpx sets deadlines that suit a body's size.
const (
	headerTimeout = 10 * time.Second
	// readTimeout covers a body that no handler reads, as that of a refused
	// request. net/http waits for it before it answers.
	readTimeout  = 30 * time.Second
	writeTimeout = time.Minute
	idleTimeout  = 2 * time.Minute
)

// Handler returns everything that Serve serves.
func (s *Server) Handler() http.Handler {
	guarded := httpx.Guard(allowedHosts(s.settings), http.HandlerFunc(s.serveAdmitted))
	if s.door != nil {
		guarded = s.door.Guard(http.HandlerFunc(s.serveAdmitted))
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == route.Ready.Path {
			s.mux.ServeHTTP(w, r) // load balancers send any Host, or none
		} else {
			guarded.ServeHTTP(w, r)
		}
		// A short answer, and the end of a long one, are written after this returns.
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTimeout))
	})
}

// webServer returns an HTTP server whose requests end with ctx.
func (s *Server) webServer(ctx context.Context) *http.Server {
	return &http.Server{
		Handler:           s.Handler(),
		TLSConfig:         s.tls,
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ConnState:         s.connections.track,
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       readTimeout,
		IdleTimeout:       idleTimeout,
		HTTP2:             &http.HTTP2Config{WriteByteTimeout: writeTimeout},
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          log.New(webLog{s.logger}, "", 0),
	}
}

// webLog gives net/http's complaints constant messages, so that they are throttled.
type webLog struct{ *slog.Logger }

func (l webLog) Write(line []byte) (int, error) {
	if detail := strings.TrimSpace(string(line)); strings.Contains(detail, "panic serving") {
		l.Error("a request panicked", "error", detail)
	} else {
		l.Warn("a connection failed", "error", detail)
	}
	return len(line), nil
}
