package bridge

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"mime"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/httpx"
)

const (
	defaultMaxBody = 1 << 20
	largestMaxBody = 16 << 20
	responseChunk  = 64 << 10
)

// Route serves a path of DSH's web server; profiles without one ignore it.
//
// DSH checks nothing on a plugin's routes, so the bridge refuses what a web page
// could forge: a Host that is neither localhost nor an IP address, a request
// from another origin, and a body that is not JSON. The model's shell can reach
// a route, so a request is never proof of a person.
type Route struct {
	// Path, such as "/acme/api", also covers everything below it.
	Path string
	// Handler sees the whole path, and the peer's own address and headers. It can
	// flush. The request's context ends when the peer goes away.
	Handler http.Handler
	// MaxBody bounds a request's body: 1 MiB by default, 16 MiB at most.
	MaxBody int
	// ContentTypes are the media types of the bodies to accept. The default is
	// application/json.
	ContentTypes []string
	// Trusted, if set, exempts a request from the Host and Origin checks, for
	// instance because it bears a token or names a proxy's host.
	Trusted func(*http.Request) bool
	// Private admits only direct requests from this machine, which must also be
	// signed in to DSH if it has a sign-in.
	Private bool
}

// Refuse answers as the bridge does when it refuses a request itself:
// {"ok": false, "error": {"code": code, "message": message}}.
func Refuse(w http.ResponseWriter, status int, code, message string) {
	httpx.WriteJSON(w, status, map[string]any{"ok": false, "error": map[string]string{"code": code, "message": message}})
}

func (rt Route) maxBody() int { return cmp.Or(rt.MaxBody, defaultMaxBody) }

// httpRequest is a request as DSH's web server received it.
type httpRequest struct {
	Exchange   int64    `json:"exchange"`
	Method     string   `json:"method"`
	URL        string   `json:"url"`
	Headers    []string `json:"headers"` // name, value, name, value
	RemoteIP   string   `json:"remoteIp"`
	RemotePort string   `json:"remotePort"`
	Body       []byte   `json:"body"`
	TooLarge   bool     `json:"tooLarge"`
	SignedOut  bool     `json:"signedOut"`
}

// httpChunk is a part of a response. Only the first has a status and headers.
type httpChunk struct {
	Exchange int64       `json:"exchange"`
	Status   int         `json:"status,omitzero"`
	Headers  http.Header `json:"headers,omitzero"`
	Body     []byte      `json:"body"`
}

// serve answers a request, and returns the last part of the response.
func (rt Route) serve(ctx context.Context, p *peer, in httpRequest) httpChunk {
	w := &responseWriter{ctx: ctx, peer: p, header: http.Header{}, next: httpChunk{Exchange: in.Exchange}}
	if r, err := in.standard(ctx); err != nil {
		Refuse(w, http.StatusBadRequest, "bad-request", "the request's address is malformed")
	} else if rt.admit(w, r, in) {
		rt.Handler.ServeHTTP(w, r)
	}
	return w.take()
}

func (in httpRequest) standard(ctx context.Context) (*http.Request, error) {
	r, err := http.NewRequestWithContext(ctx, in.Method, "/", bytes.NewReader(in.Body))
	if err != nil {
		return nil, err
	}
	if r.URL, err = url.ParseRequestURI(in.URL); err != nil {
		return nil, err
	}
	for pair := range slices.Chunk(in.Headers, 2) {
		r.Header.Add(pair[0], pair[1])
	}
	r.Host, r.RequestURI, r.RemoteAddr = r.Header.Get("Host"), in.URL, net.JoinHostPort(in.RemoteIP, in.RemotePort)
	r.Header.Del("Host")
	return r, nil
}

// admit reports whether the handler may see r, and answers r if not.
func (rt Route) admit(w http.ResponseWriter, r *http.Request, in httpRequest) bool {
	trusted := rt.Trusted != nil && rt.Trusted(r)
	types := rt.ContentTypes
	if len(types) == 0 {
		types = []string{"application/json"}
	}
	mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	switch {
	case !trusted && !isOwnHost(r.Host):
		Refuse(w, http.StatusForbidden, "forbidden", fmt.Sprintf("this route does not answer to the host name %q", agora.Clip(r.Host, 260)))
	case !trusted && isCrossOrigin(r):
		Refuse(w, http.StatusForbidden, "forbidden", "requests from other sites' pages are refused")
	case rt.Private && !httpx.IsDirectLoopback(r):
		Refuse(w, http.StatusForbidden, "forbidden", "this route answers only on DSH's own machine, and not through a proxy")
	case rt.Private && in.SignedOut:
		Refuse(w, http.StatusForbidden, "forbidden", "sign in to DSH first, with the address that it printed")
	case in.TooLarge:
		Refuse(w, http.StatusRequestEntityTooLarge, "body-too-large", fmt.Sprintf("the body is larger than %d bytes", rt.maxBody()))
	case (len(in.Body) > 0 || mediaType != "") && !slices.Contains(types, mediaType):
		Refuse(w, http.StatusUnsupportedMediaType, "unsupported-media-type", "Content-Type must be "+strings.Join(types, " or "))
	default:
		return true
	}
	return false
}

// isOwnHost reports whether nobody else can point the name at this machine.
func isOwnHost(hostport string) bool {
	_, err := netip.ParseAddr((&url.URL{Host: hostport}).Hostname())
	return err == nil || httpx.IsLoopback(hostport)
}

func isCrossOrigin(r *http.Request) bool {
	// Posing as a POST, since the standard check lets every GET through.
	return new(http.CrossOriginProtection).Check(&http.Request{Method: http.MethodPost, Host: r.Host, URL: r.URL, Header: r.Header}) != nil
}

// responseWriter sends a response in chunks. Each waits until the peer has
// taken it, so a slow reader holds up only its own handler.
type responseWriter struct {
	ctx       context.Context
	peer      *peer
	header    http.Header
	committed bool
	next      httpChunk
}

func (w *responseWriter) Header() http.Header { return w.header }

func (w *responseWriter) WriteHeader(status int) {
	if !w.committed && status >= http.StatusOK {
		w.committed, w.next.Status, w.next.Headers = true, status, w.header.Clone()
	}
}

func (w *responseWriter) Write(data []byte) (written int, err error) {
	w.WriteHeader(http.StatusOK)
	for part := range slices.Chunk(data, responseChunk) {
		if w.next.Body = append(w.next.Body, part...); len(w.next.Body) >= responseChunk {
			if err := w.FlushError(); err != nil {
				return written, err
			}
		}
		written += len(part)
	}
	return written, nil
}

func (w *responseWriter) Flush() { _ = w.FlushError() }

func (w *responseWriter) FlushError() error { return w.peer.call(w.ctx, "http/write", w.take(), nil) }

func (w *responseWriter) take() httpChunk {
	w.WriteHeader(http.StatusOK)
	chunk := w.next
	if _, typed := chunk.Headers["Content-Type"]; chunk.Status != 0 && !typed && len(chunk.Body) > 0 {
		chunk.Headers.Set("Content-Type", http.DetectContentType(chunk.Body))
	}
	w.next = httpChunk{Exchange: chunk.Exchange}
	return chunk
}
