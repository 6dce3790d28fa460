package mcp_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mark3labs/mcp-go/client/transport"
	mcpgo "github.com/mark3labs/mcp-go/mcp"

	"github.com/agora/agora/mcp"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/client"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

type headers = map[string]string

func rawRequest(t *testing.T, method, url, body string, h headers) *http.Request {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	check.OK(t, err)
	req.Header.Set("Content-Type", "application/json")
	for name, value := range h {
		req.Header.Set(name, value)
	}
	return req
}

func send(t *testing.T, req *http.Request) (status int, header http.Header, body []byte) {
	t.Helper()
	res, err := http.DefaultClient.Do(req)
	check.OK(t, err)
	defer res.Body.Close()
	body, err = io.ReadAll(res.Body)
	check.OK(t, err)
	return res.StatusCode, res.Header, body
}

func TestHTTPRefusals(t *testing.T) {
	t.Parallel()
	testkit.EachTransport(t, func(t *testing.T, s *testkit.Store) {
		f := newFixture(t, s)
		url := f.serve(f.handler())
		health := rawCall(`{"action":"health"}`)
		for name, c := range map[string]struct {
			method, token, body string
			status              int
			want                string
		}{
			"NoToken":  {"POST", "", health, 401, `"no_token"`},
			"BadToken": {"POST", "wrong", health, 401, `"bad_token"`},
			"Get":      {"GET", f.token, "", 405, "only POST"},
			"BadJSON":  {"POST", f.token, "{", 400, "not valid json"},
			"TooLarge": {"POST", f.token, health + strings.Repeat(" ", agora.MaxBodyBytes), 413, `"too_large"`},
		} {
			req := rawRequest(t, c.method, url, c.body, headers{"Authorization": "Bearer " + c.token, "Expect": "100-continue"})
			status, header, body := send(t, req)
			if status != c.status || !json.Valid(body) || !strings.Contains(string(body), c.want) {
				t.Errorf("%s: %d %s, want %d with %s", name, status, body, c.status, c.want)
			}
			if status == 401 && !strings.HasPrefix(header.Get("WWW-Authenticate"), "Bearer") {
				t.Errorf("%s: no Bearer challenge", name)
			}
		}
	})
}

func TestHTTPBehindAReverseProxy(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testkit.StartStore(t))
	c := f.dial(f.serve(f.handler()), versions[0], transport.WithStreamableHTTPHost("agora.example"))
	c.call(args{"action": "health"}).says(succeeded, "ok")
}

func TestHTTPSessionSurvivesARestart(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testkit.StartStore(t))
	f.Worker("box", "coder")
	var current atomic.Value
	current.Store(f.handler())
	c := f.dial(f.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		current.Load().(http.Handler).ServeHTTP(w, r)
	})), versions[0])
	id, session := c.dispatch("p"), c.GetSessionId()

	f.Stop()
	f.Start()
	current.Store(f.handler())
	c.call(args{"action": "dispatch_status", "dispatch_id": id}).says(succeeded, id)
	if session == "" || c.GetSessionId() != session {
		t.Errorf("session went from %q to %q", session, c.GetSessionId())
	}
}

// Not parallel, since it reads the whole process's heap.
func TestHTTPAbandonedSessionsTakeNoMemory(t *testing.T) {
	store := testkit.StartStore(t).Admin()
	h := mcp.NewHandler(func(*http.Request) (mcp.Store, error) { return store, nil }, nil)
	const hello = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"c","version":"1"}}}`
	objectsAfter := func(sessions int) int64 {
		for range sessions {
			w := httptest.NewRecorder()
			if h.ServeHTTP(w, rawRequest(t, "POST", "/mcp", hello, nil)); w.Header().Get("Mcp-Session-Id") == "" {
				t.Fatalf("no session: %s", w.Body)
			}
		}
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapObjects)
	}
	const sessions = 1000
	before := objectsAfter(10)
	if grown := objectsAfter(sessions) - before; grown >= sessions {
		t.Errorf("%d sessions left %d objects", sessions, grown)
	}
	runtime.KeepAlive(h)
}

func TestHTTPCancelReachesOnlyItsOwnCall(t *testing.T) {
	t.Parallel()
	for _, version := range versions {
		t.Run(version, func(t *testing.T) {
			f := newFixture(t, testkit.StartStore(t))
			worker := f.Worker("box", "coder")
			f.requestID = func() string { return "same" }
			url := f.serve(f.handler())
			c := f.dial(url, version)
			wait := request(args{"action": "wait", "dispatch_id": c.dispatch("slow")})
			cancel := func(token, session string) {
				t.Helper()
				const body = `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":"same","_meta":{%q:%q}}}`
				h := headers{"Authorization": "Bearer " + token, "Mcp-Session-Id": session, "Mcp-Protocol-Version": version}
				status, _, reply := send(t, rawRequest(t, "POST", url, fmt.Sprintf(body, mcpgo.MetaKeyProtocolVersion, version), h))
				if status != http.StatusAccepted {
					t.Fatalf("cancel: %d %s", status, reply)
				}
			}

			if session := c.GetSessionId(); session != "" {
				waiting := c.begin(t.Context(), wait)
				<-f.held
				cancel(f.token, session)
				(<-waiting).says(succeeded, "interrupted")
			}
			waiting := c.begin(t.Context(), wait)
			held := <-f.held
			cancel(f.token, "")
			cancel(f.token, f.dial(url, version).GetSessionId())
			cancel(f.ClientToken("other"), c.GetSessionId())
			if held.Err() != nil {
				t.Error("another client's cancel ended the call")
			}
			worker.Complete(worker.Claim(), "undisturbed")
			(<-waiting).says(succeeded, "undisturbed")
		})
	}
}

func TestHTTPShutdownHandsOverTheID(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testkit.StartStore(t))
	worker := f.Worker("box", "coder")
	serving, shutDown := context.WithCancel(t.Context())
	defer shutDown()
	server := httptest.NewUnstartedServer(f.handler())
	server.Config.BaseContext = func(net.Listener) context.Context { return serving }
	server.Start()
	t.Cleanup(server.Close)

	waiting := f.dial(server.URL, versions[0]).begin(t.Context(), request(args{"action": "dispatch", "prompt": "slow", "wait_seconds": 600}))
	<-f.held
	shutDown()
	(<-waiting).says(succeeded, worker.Claim().ID, `action "wait"`)
}

// lostAfterGet is a store that goes away once it has shown a dispatch.
type lostAfterGet struct {
	mcp.Store
	stop func()
}

func (s lostAfterGet) DispatchGet(ctx context.Context, p agora.DispatchGetParams) (agora.Dispatch, error) {
	defer s.stop()
	return s.Store.DispatchGet(ctx, p)
}

func TestARemoteStoresAddressIsHidden(t *testing.T) {
	t.Parallel()
	s := testkit.StartStore(t)
	s.Worker("box")
	d := check.Must(s.Admin().DispatchCreate(t.Context(), agora.DispatchCreateParams{Request: agora.Request{Prompt: "p"}}))
	wait := `{"action":"wait","wait_seconds":1,"dispatch_id":"` + d.ID + `"}`
	var lost atomic.Bool
	relay := httputil.NewSingleHostReverseProxy(check.Must(url.Parse(s.URL)))
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if lost.Load() {
			panic(http.ErrAbortHandler)
		}
		relay.ServeHTTP(w, r)
	}))
	defer front.Close()
	store := lostAfterGet{check.Must(client.New(front.URL, s.AdminToken, nil)), func() { lost.Store(true) }}
	endpoint := newFixture(t, s).serve(mcp.NewHandler(func(*http.Request) (mcp.Store, error) { return store, nil }, nil))
	for _, c := range [][2]string{
		{wait, "last known state"},
		{wait, d.ID}, // the advice is kept
		{`{"action":"health"}`, "isError"},
	} {
		_, _, body := send(t, rawRequest(t, "POST", endpoint, rawCall(c[0]), nil))
		if strings.Contains(string(body), front.Listener.Addr().String()) {
			t.Errorf("%s names the store: %s", c[0], body)
		}
		check.Contains(t, string(body), "the store cannot be reached", c[1])
	}
}
