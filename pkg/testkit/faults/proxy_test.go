//go:build unix

package faults

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/client"
)

// What the proxy does to a request.
const (
	dropRequest      = "request dropped"
	dropAnswer       = "answer dropped"
	duplicate        = "request duplicated"
	delayedDuplicate = "duplicate delayed"
	cutStream        = "stream cut"
)

// proxy is a load balancer on a bad network. It records what passes through it.
type proxy struct {
	URL string

	history   *history
	transport *http.Transport
	front     *httptest.Server
	ctx       context.Context // of the copies
	copies    sync.WaitGroup

	mu        sync.Mutex
	servers   []string
	random    *rand.Rand
	faultRate float64
	withheld  map[string]int       // by dispatch id, the attempt whose result is being dropped
	lastWrite map[string][]request // by dispatch id, the newest of each kind
}

func newProxy(t *testing.T, h *history, seed uint64, servers ...string) *proxy {
	p := &proxy{
		history: h, transport: client.NewTransport(), ctx: t.Context(), servers: servers,
		random: rand.New(rand.NewPCG(seed, 1)), withheld: map[string]int{}, lastWrite: map[string][]request{},
	}
	p.front = httptest.NewServer(p)
	p.URL = p.front.URL
	t.Cleanup(p.close)
	return p
}

// close returns when the history has every answer. Callers and nodes must have gone.
func (p *proxy) close() {
	p.front.Close()
	p.copies.Wait()
	p.transport.CloseIdleConnections()
}

func (p *proxy) locked(f func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	f()
}

// useOnly sends all new requests to one server.
func (p *proxy) useOnly(server string) { p.locked(func() { p.servers = []string{server} }) }

// disturb sets the share of requests that meet a fault.
func (p *proxy) disturb(rate float64) { p.locked(func() { p.faultRate = rate }) }

// withhold drops an attempt's result until release is called. The attempt must have been claimed.
func (p *proxy) withhold(id string, attempt int) (release func()) {
	p.locked(func() { p.withheld[id] = attempt })
	return func() { p.locked(func() { delete(p.withheld, id) }) }
}

func (p *proxy) roll(n int) (result int) {
	p.locked(func() { result = p.random.IntN(n) })
	return result
}

func (p *proxy) chooseFault(r request) (fault string) {
	faults := []string{dropRequest, dropAnswer, duplicate, delayedDuplicate}
	if r.method == http.MethodGet {
		faults = []string{dropRequest, cutStream, cutStream, cutStream}
	}
	p.locked(func() {
		if p.random.Float64() < p.faultRate {
			fault = faults[p.random.IntN(len(faults))]
		}
	})
	return fault
}

// ServeHTTP hangs up on whoever is to get no answer.
func (p *proxy) ServeHTTP(w http.ResponseWriter, incoming *http.Request) {
	body, err := io.ReadAll(incoming.Body)
	r := request{method: incoming.Method, path: incoming.URL.RequestURI(), header: incoming.Header.Clone(), body: body}
	if err != nil || p.withholds(r) {
		panic(http.ErrAbortHandler)
	}
	fault := p.chooseFault(r)
	switch fault {
	case dropRequest:
		p.history.count(fault)
		panic(http.ErrAbortHandler)
	case duplicate:
		p.sendCopy(r, fault, 0)
	case delayedDuplicate:
		p.sendCopy(r, fault, time.Duration(p.roll(2000))*time.Millisecond)
	}
	if r.method == http.MethodGet {
		p.stream(incoming.Context(), w, r, fault == cutStream)
		return
	}
	p.remember(r)
	a, err := p.exchange(incoming.Context(), r)
	if err == nil && fault == dropAnswer {
		p.history.count(fault)
	}
	if err != nil || fault == dropAnswer {
		panic(http.ErrAbortHandler)
	}
	maps.Copy(w.Header(), a.header)
	w.WriteHeader(a.status)
	_, _ = w.Write(a.body) // the sender may have been killed
}

func (p *proxy) withholds(r request) (drop bool) {
	id, w, ok := r.asWrite()
	if !ok || w.Kind != complete {
		return false
	}
	var attempt int
	p.history.locked(func() { attempt = p.history.byID[id].attemptOf(w.Token) })
	if p.locked(func() { drop = p.withheld[id] == attempt }); drop {
		p.history.record(r, now(), answer{})
	}
	return drop
}

func (p *proxy) forward(ctx context.Context, r request) (*http.Response, error) {
	var server string
	p.locked(func() { server = p.servers[p.random.IntN(len(p.servers))] })
	outgoing, err := http.NewRequestWithContext(ctx, r.method, server+r.path, bytes.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	outgoing.Header = r.header
	response, err := p.transport.RoundTrip(outgoing)
	if err == nil && !excusable(response.StatusCode) {
		p.history.locked(func() {
			p.history.surprises = append(p.history.surprises, fmt.Sprint(r.method, " ", r.path, " got ", response.Status))
		})
	}
	return response, err
}

func excusable(status int) bool {
	return status/100 == 2 || status == http.StatusConflict || status == http.StatusServiceUnavailable
}

// exchange sends a request to a server, and records it with its answer.
func (p *proxy) exchange(ctx context.Context, r request) (a answer, err error) {
	sent := now()
	response, err := p.forward(ctx, r)
	if err == nil {
		defer response.Body.Close()
		if a.body, err = io.ReadAll(response.Body); err == nil {
			a.status, a.header = response.StatusCode, response.Header
		}
	}
	for _, id := range p.history.record(r, sent, a) {
		p.replayWrites(id)
	}
	return a, err
}

// stream passes an answer on as it comes. If it is to be cut, that is at any byte.
func (p *proxy) stream(ctx context.Context, w http.ResponseWriter, r request, cut bool) {
	response, err := p.forward(ctx, r)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	defer response.Body.Close()
	maps.Copy(w.Header(), response.Header)
	w.WriteHeader(response.StatusCode)
	if !cut {
		_, err = io.Copy(flusher{w}, response.Body)
	} else if _, err = io.CopyN(flusher{w}, response.Body, int64(p.roll(1000))); err == nil {
		p.history.count(cutStream)
	}
	if cut || err != nil {
		panic(http.ErrAbortHandler)
	}
}

type flusher struct{ http.ResponseWriter }

func (f flusher) Write(data []byte) (int, error) {
	defer f.ResponseWriter.(http.Flusher).Flush()
	return f.ResponseWriter.Write(data)
}

// sendCopy sends a request once more, for nobody.
func (p *proxy) sendCopy(r request, fault string, delay time.Duration) {
	r.copy = true
	p.copies.Go(func() {
		time.Sleep(delay)
		ctx, cancel := context.WithTimeout(p.ctx, 2*time.Second) // a claim would be held for long
		defer cancel()
		if _, err := p.exchange(ctx, r); err == nil {
			p.history.count(fault)
		}
	})
}

func (p *proxy) remember(r request) {
	id, _, ok := r.asWrite()
	if !ok {
		return
	}
	p.locked(func() {
		for i, earlier := range p.lastWrite[id] {
			if earlier.path == r.path {
				p.lastWrite[id][i] = r
				return
			}
		}
		p.lastWrite[id] = append(p.lastWrite[id], r)
	})
}

// replayWrites delivers duplicates at the worst moment: just as a newer attempt starts.
func (p *proxy) replayWrites(id string) {
	var writes []request
	p.locked(func() { writes, p.lastWrite[id] = p.lastWrite[id], nil })
	for _, r := range writes {
		r.copy = true
		p.copies.Go(func() {
			for backoff := new(agora.Backoff); ; {
				if a, err := p.exchange(p.ctx, r); err == nil && a.status != http.StatusServiceUnavailable || backoff.Sleep(p.ctx) != nil {
					return
				}
			}
		})
	}
}

// passed reports whether a write of this kind has been sent on, though its answer may still be held.
func (p *proxy) passed(id, kind string) (ok bool) {
	p.locked(func() {
		ok = slices.ContainsFunc(p.lastWrite[id], func(r request) bool { return path.Base(r.path) == kind })
	})
	return ok
}
