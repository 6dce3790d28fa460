package testkit

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/testkit/check"
)

// AllowLocalPushes is an option that lets a store reach a [Receiver].
func AllowLocalPushes(settings *config.Server) { settings.AllowPushTo = []string{"127.0.0.1"} }

// Receiver is a server that takes pushes, and holds each until the test answers it.
type Receiver struct {
	URL    string
	t      testing.TB
	pushes chan Pushed
}

// Pushed is a request that a [Receiver] got.
type Pushed struct {
	Path   string
	Header http.Header
	Body   string
	status chan int
}

// StartReceiver starts a receiver, which stops when the test ends.
func StartReceiver(t testing.TB) *Receiver {
	r := &Receiver{t: t, pushes: make(chan Pushed, 1000)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		p := Pushed{request.URL.Path, request.Header, string(body), make(chan int, 1)}
		r.pushes <- p
		select {
		case status := <-p.status:
			w.Header().Set("Location", "/redirected")
			w.WriteHeader(status)
		case <-t.Context().Done():
		}
	}))
	t.Cleanup(server.Close)
	r.URL = server.URL
	return r
}

// Hold waits for the next push, and leaves it unanswered.
func (r *Receiver) Hold() Pushed {
	r.t.Helper()
	select {
	case p := <-r.pushes:
		return p
	case <-time.After(check.Patience):
		r.t.Fatal("no push arrived")
		return Pushed{}
	}
}

// Answer waits for the next push, and answers it with a status.
func (r *Receiver) Answer(status int) Pushed {
	r.t.Helper()
	p := r.Hold()
	p.status <- status
	return p
}
