package client_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/client"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

// The hub's behaviour suite covers the client against a real server. These
// tests cover what can go wrong on the way to one.

func clientOf(t *testing.T, handler http.HandlerFunc) *client.Client {
	peer := httptest.NewServer(handler)
	t.Cleanup(peer.Close)
	c, err := client.New(peer.URL+"/", "token", nil)
	check.OK(t, err)
	return c
}

func TestBadServerURLs(t *testing.T) {
	for url, want := range map[string]string{
		"localhost:18008":               "must look like",
		"https://me:secret@example.com": "no user name",
		"https://example.com/api/":      "use https://example.com",
	} {
		if _, err := client.New(url, "", nil); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("New(%q) = %v, want %q", url, err, want)
		}
	}
}

func TestAProxysAnswerIsNeverFinal(t *testing.T) {
	for _, status := range []int{200, 301, 400, 404, 409, 502} {
		c := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/moved" {
				t.Error("the redirect was followed")
			}
			w.Header().Set("Location", "/moved")
			w.WriteHeader(status)
			fmt.Fprint(w, "<h1>tunnel offline</h1>")
		})
		if _, err := c.Whoami(t.Context(), agora.None{}); !errors.Is(err, agora.ErrUnavailable) {
			t.Errorf("HTTP %d gave %v, want unavailable", status, err)
		}
	}
}

func TestAGatewaysJSONErrorIsNeverFinal(t *testing.T) {
	c := clientOf(t, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusBadGateway)
		fmt.Fprint(w, `{"code":"BadGateway","message":"no healthy upstream"}`)
	})
	check.Fails(t, check.Err(c.Whoami(t.Context(), agora.None{})), agora.ErrUnavailable, "HTTP 502")
}

func TestAnAnswerThatLooksLikeOursIsNeverFinal(t *testing.T) {
	for status, body := range map[int]string{200: `{"status":"queued"}`, 202: `{}`, 204: ``, 404: `{"code":"not_found","message":"no such tunnel"}`} {
		c := clientOf(t, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(status)
			fmt.Fprint(w, body)
		})
		result := agora.DispatchCompleteParams{Fence: agora.Fence{NodeID: "n", ID: "d", InstanceID: "i", ClaimToken: "t"}}
		result.Status = agora.Completed
		check.Fails(t, check.Err(c.DispatchComplete(t.Context(), result)), agora.ErrUnavailable, "not as an Agora server")
		var last error
		for _, err := range c.DispatchFollow(t.Context(), agora.DispatchFollowParams{ID: "d"}) {
			last = err
		}
		check.Fails(t, last, agora.ErrUnavailable, "not as an Agora server")
	}
}

func TestAMissingAnswerHeaderIsNamed(t *testing.T) {
	for _, status := range []int{200, 401} {
		c := clientOf(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json; charset=utf-8")
			w.WriteHeader(status)
			fmt.Fprint(w, `{}`)
		})
		check.Fails(t, check.Err(c.Whoami(t.Context(), agora.None{})), agora.ErrUnavailable, agora.AnswerHeader, "dsh-agora 0.6")
	}
}

func TestAnAnswerIsBounded(t *testing.T) {
	c := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set(agora.AnswerHeader, "1")
		switch r.URL.Path {
		case "/api/whoami":
			w.Header().Set("Content-Length", "1000000000000")
		case "/api/artifacts/a":
			fmt.Fprint(w, `{"size_bytes":1000000000000}`)
		default: // with no length
			_, _ = w.Write(make([]byte, agora.MaxArtifactBytes+1))
		}
	})
	check.Fails(t, check.Err(c.Whoami(t.Context(), agora.None{})), agora.ErrUnavailable, "larger than")
	check.Fails(t, check.Err(c.ArtifactContent(t.Context(), agora.IDParams{ID: "a"})), agora.ErrUnavailable, "larger than")
}

func TestABrokenFeedYieldsOnlyWholeEventsInOrder(t *testing.T) {
	const start = "id: 1\ndata: {\"seq\":1,\"type\":\"started\"}\n\n: keep-alive\n\n"
	for name, rest := range map[string]string{
		"cut off": "id: 2\ndata: {\"seq\":2,\"type\":\"te",
		"a gap":   "id: 3\ndata: {\"seq\":3,\"type\":\"finished\"}\n\n",
		"closed":  "",
	} {
		c := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "text/event-stream")
			if r.URL.Query().Get("after") == "" {
				_, _ = io.WriteString(w, start+rest)
			}
		})
		var seen int
		var last error
		for events, err := range c.DispatchFollow(t.Context(), agora.DispatchFollowParams{ID: "d"}) {
			seen, last = seen+len(events), err
		}
		if seen != 1 || !errors.Is(last, agora.ErrUnavailable) {
			t.Errorf("%s: %d events and then %v, want 1 and unavailable", name, seen, last)
		}
	}
}

func TestADynamicClientFindsAServerThatMoved(t *testing.T) {
	s := testkit.StartStore(t)
	c := client.NewDynamic(func(context.Context) (client.Endpoint, error) {
		return client.Endpoint{URL: s.URL, Token: s.AdminToken}, nil
	}, nil)
	ask := func() error {
		_, err := c.Whoami(t.Context(), agora.None{})
		return err
	}
	before := ask()
	s.Stop()
	s = testkit.StartStore(t)
	if during, after := ask(), ask(); before != nil || !agora.Retryable(during) || after != nil {
		t.Fatalf("before: %v; during: %v; after: %v", before, during, after)
	}
}
