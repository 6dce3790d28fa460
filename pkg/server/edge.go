package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/httpx"
	"github.com/agora/agora/pkg/logs"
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

const maxHeaderBytes = 64 << 10

// edge is a port with its TLS, its timeouts and its bound on connections.
type edge struct {
	settings    config.Server
	logger      *slog.Logger
	listener    net.Listener // set once nothing else can fail
	tls         *tls.Config
	connections connections
	crowd       int64 // tests lower it
}

func newEdge(settings config.Server, logger *slog.Logger) (*edge, error) {
	e := &edge{settings: settings, crowd: crowd, logger: logs.Throttled(cmp.Or(logger, slog.New(slog.DiscardHandler)))}
	certificate, err := settings.Certificate()
	if err != nil {
		return nil, err
	} else if certificate != nil {
		e.tls = &tls.Config{Certificates: []tls.Certificate{*certificate}}
	}
	e.connections.open = map[net.Conn]connection{}
	e.connections.limit = connectionLimit(settings.MaxConnections, maxFiles())
	if e.connections.limit < settings.MaxConnections && settings.MaxConnections != config.DefaultMaxConnections {
		e.logger.Warn("--max-connections was lowered to fit the limit on open files; raise that with ulimit -n or LimitNOFILE",
			"max_connections", e.connections.limit)
	}
	return e, nil
}

func listen(address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; stop what is using the address, or choose another with --listen", err)
	}
	return listener, nil
}

// URL returns the address at which this machine reaches the server.
func (e *edge) URL() string {
	address := *e.listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	if e.tls != nil {
		return "https://" + address.String()
	}
	return "http://" + address.String()
}

// shutdownGrace is how long requests get to finish once held ones have been ended.
const shutdownGrace = 3 * time.Second

// serve returns once ctx has ended or the port has failed, and the requests are over.
func (e *edge) serve(ctx context.Context, h http.Handler) (err error) {
	ctx, stop := context.WithCancel(ctx)
	detached := newDetachedStreams(ctx, e)
	web := e.webServer(ctx, h, detached)
	var shutdown sync.WaitGroup
	defer shutdown.Wait()
	defer stop()
	shutdown.Go(func() {
		<-ctx.Done()
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
		defer cancel()
		if web.Shutdown(grace) != nil {
			_ = web.Close()
		}
		if detached.shutdown(grace) != nil {
			e.connections.closeAll()
		}
	})
	if e.tls != nil {
		err = web.ServeTLS(e.listener, "", "")
	} else {
		err = web.Serve(e.listener)
	}
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

// webServer returns an HTTP server whose requests end with ctx.
func (e *edge) webServer(ctx context.Context, h http.Handler, detached *detachedStreams) *http.Server {
	return &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			offer := detached.offer(w, r)
			if offer != nil {
				r = httpx.WithDetacher(r, offer)
			}
			h.ServeHTTP(w, r)
			if offer == nil || !offer.detached {
				// A short answer, and the end of a long one, are written after this returns.
				_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTimeout))
			}
		}),
		TLSConfig:         e.tls,
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ConnState:         e.connections.track,
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       readTimeout,
		IdleTimeout:       idleTimeout,
		HTTP2:             &http.HTTP2Config{WriteByteTimeout: writeTimeout},
		MaxHeaderBytes:    maxHeaderBytes,
		ErrorLog:          log.New(webLog{e.logger}, "", 0),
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
