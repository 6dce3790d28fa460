//go:build unix

package agoraplugin_test

import (
	"bytes"
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/agora/agora/pkg/testkit/check"
)

// wiretap stands between a browser and DSH, and keeps every byte, those of WebSockets too.
type wiretap struct {
	URL string
	// calls counts the requests to the Host API that have not ended.
	calls atomic.Int32

	mu      sync.Mutex
	streams []*bytes.Buffer // one for each connection, so that none cuts into another's words
}

func newWiretap(t *testing.T, dshURL string) *wiretap {
	target, err := url.Parse(dshURL)
	check.OK(t, err)
	tap := new(wiretap)
	proxy := &httputil.ReverseProxy{
		Transport:    &http.Transport{DialContext: tap.dial, DisableCompression: true},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			r.Out.Host = r.In.Host
			r.Out.Header.Del("Accept-Encoding")
			r.Out.Header.Del("Sec-WebSocket-Extensions")
		},
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/dsh-agora/api/") {
			tap.calls.Add(1)
			defer tap.calls.Add(-1)
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	tap.URL = server.URL
	return tap
}

func (tap *wiretap) dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	tap.mu.Lock()
	defer tap.mu.Unlock()
	tapped := tappedConn{conn, &tap.mu, new(bytes.Buffer)}
	tap.streams = append(tap.streams, tapped.seen)
	return tapped, nil
}

func (tap *wiretap) recorded() string {
	tap.mu.Lock()
	defer tap.mu.Unlock()
	var all strings.Builder
	for _, stream := range tap.streams {
		all.Write(stream.Bytes())
	}
	return all.String()
}

type tappedConn struct {
	net.Conn
	mu   *sync.Mutex
	seen *bytes.Buffer
}

func (c tappedConn) Read(p []byte) (int, error)  { return c.keep(c.Conn.Read, p) }
func (c tappedConn) Write(p []byte) (int, error) { return c.keep(c.Conn.Write, p) }

func (c tappedConn) keep(move func([]byte) (int, error), p []byte) (int, error) {
	n, err := move(p)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.seen.Write(p[:n])
	return n, err
}
