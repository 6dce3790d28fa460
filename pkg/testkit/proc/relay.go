//go:build unix

package proc

import (
	"context"
	"io"
	"net"
	"strings"
	"sync"
	"testing"

	"github.com/agora/agora/pkg/testkit/check"
)

// Relay gives a server on port 0 an address that outlasts its restarts, and a
// link that a test can cut. It forwards bytes.
type Relay struct {
	URL string

	mu     sync.Mutex
	target string // host:port; empty while cut
	link   context.Context
	cut    context.CancelFunc
}

// NewRelay returns a relay to a plain HTTP server.
func NewRelay(t testing.TB, serverURL string) *Relay {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check.OK(t, err)
	r := &Relay{URL: "http://" + listener.Addr().String(), cut: func() {}}
	r.Point(serverURL)
	var forwarding sync.WaitGroup
	forwarding.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			forwarding.Go(func() { r.forward(conn) })
		}
	})
	t.Cleanup(func() {
		listener.Close()
		r.Cut()
		forwarding.Wait()
	})
	return r
}

// Point drops the open connections, and sends new ones to serverURL.
func (r *Relay) Point(serverURL string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cut()
	r.target = strings.TrimPrefix(serverURL, "http://")
	r.link, r.cut = context.WithCancel(context.Background())
}

// Cut drops every connection until the next Point.
func (r *Relay) Cut() { r.Point("") }

// Kill kills the server behind the relay, whose port is then never dialled again.
func (r *Relay) Kill(server Server) {
	r.mu.Lock()
	r.target = ""
	r.mu.Unlock()
	server.Kill()
}

func (r *Relay) forward(caller net.Conn) {
	defer caller.Close()
	r.mu.Lock()
	target, link := r.target, r.link
	r.mu.Unlock()
	if target == "" {
		return
	}
	server, err := new(net.Dialer).DialContext(link, "tcp", target)
	if err != nil {
		return
	}
	defer server.Close()
	link, hangUp := context.WithCancel(link)
	defer hangUp()
	for _, way := range [][2]net.Conn{{caller, server}, {server, caller}} {
		go func() {
			_, _ = io.Copy(way[0], way[1])
			hangUp()
		}()
	}
	<-link.Done()
}
