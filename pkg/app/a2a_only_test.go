package app_test

import (
	"context"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/app"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/node"
	"github.com/agora/agora/pkg/runtime"
	"github.com/agora/agora/pkg/testkit/check"
)

const (
	streamCall = `{"jsonrpc":"2.0","id":1,"method":"SendStreamingMessage","params":{"message":{"messageId":"m","role":"ROLE_USER","parts":[{"text":"hi"}]}}}`
	cardPath   = "/.well-known/agent-card.json"
)

func getTaskCall(id string) string {
	return `{"jsonrpc":"2.0","id":1,"method":"GetTask","params":{"id":"` + id + `"}}`
}

func fixedToken() *app.SharedToken {
	return app.NewSharedToken("peer", func() string { return token })
}

// serveA2AOnly runs an app whose agent works until it is stopped.
func serveA2AOnly(t *testing.T, settings config.Server, shared *app.SharedToken) *app.App {
	t.Helper()
	settings.DB = filepath.Join(t.TempDir(), "store.db")
	busy := runtime.Func(func(ctx context.Context, _ runtime.Job, _ runtime.Sink) (runtime.Result, error) {
		<-ctx.Done()
		return runtime.Result{}, ctx.Err()
	})
	worker := &node.Options{ID: "n", StateDir: t.TempDir(), DrainTimeout: 1, Agents: []node.Agent{{Agent: agora.Agent{AgentRef: "busy"}, Runtime: busy}}}
	a, err := app.OpenA2AOnly(t.Context(), settings, worker, shared, nil)
	check.OK(t, err)
	stopped := make(chan error)
	go func() { stopped <- a.Run(t.Context(), func() error { return nil }) }()
	t.Cleanup(func() { check.OK(t, <-stopped) })
	return a
}

// request sends a POST, or with no body a GET. The headers are names and values.
func request(t *testing.T, url, body string, headers ...string) (status int, answer io.Reader) {
	t.Helper()
	method := http.MethodPost
	if body == "" {
		method = http.MethodGet
	}
	r, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	check.OK(t, err)
	r.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	r.Host = r.Header.Get("Host")
	response, err := http.DefaultClient.Do(r)
	check.OK(t, err)
	t.Cleanup(func() { response.Body.Close() })
	return response.StatusCode, response.Body
}

func readAll(t *testing.T, r io.Reader) string {
	t.Helper()
	data, err := io.ReadAll(r)
	check.OK(t, err)
	return string(data)
}

func TestChangingTheSharedTokenEndsItsStreamsAndKeepsItsTasks(t *testing.T) {
	var current atomic.Value
	current.Store("1")
	shared := app.NewSharedToken("peer", func() string { return current.Load().(string) })
	a := serveA2AOnly(t, config.Server{Listen: "127.0.0.1:0"}, shared)
	_, stream := request(t, a.URL(), streamCall, "Authorization", "Bearer 1")
	listed, err := a.As(agora.Admin()).DispatchList(t.Context(), agora.DispatchListParams{})
	check.OK(t, err)
	if len(listed.Dispatches) != 1 || listed.Dispatches[0].Owner != "client:peer" {
		t.Fatalf("the store has %+v", listed.Dispatches)
	}
	id := listed.Dispatches[0].ID

	for _, text := range []string{"change-me", "two words", "口令", `"\`} {
		current.Store(text)
		if _, task := request(t, a.URL(), getTaskCall(id), "Authorization", "Bearer "+text); gjson.Get(readAll(t, task), "result.id").Str != id {
			t.Errorf("the token %q does not find the task", text)
		}
	}
	if frames := readAll(t, stream); !strings.Contains(frames, "token has been changed; task "+id+" is kept") {
		t.Errorf("the old token's stream was:\n%s", frames)
	}
	current.Store("")
	for _, header := range []string{"Bearer 1", "Bearer ", ""} {
		if status, _ := request(t, a.URL(), getTaskCall(id), "Authorization", header); status != http.StatusUnauthorized {
			t.Errorf("%q got status %d", header, status)
		}
	}
}

func TestA2AOnlyServesNothingElse(t *testing.T) {
	a := serveA2AOnly(t, config.Server{Listen: "127.0.0.1:0"}, fixedToken())
	for _, path := range []string{"/api/health", "/api/runtime-nodes", "/ready", "/metrics", app.MCPPath} {
		if status, _ := request(t, a.URL()+path, "", "Authorization", "Bearer "+token); status != http.StatusNotFound {
			t.Errorf("%s has status %d", path, status)
		}
	}
}

func TestA2AOnlyHostChecksFollowTheAddress(t *testing.T) {
	for _, c := range []struct {
		listen, publicURL, host string
		want                    int
	}{
		{"127.0.0.1:0", "", "localhost:1", http.StatusOK},
		{"127.0.0.1:0", "", "box.example", http.StatusForbidden},
		{"127.0.0.1:0", "https://box.example", "Box.example", http.StatusOK},
		{"127.0.0.1:0", "https://box.example", "other.example", http.StatusForbidden},
		{"0.0.0.0:0", "", "box.example:1", http.StatusOK},
	} {
		a := serveA2AOnly(t, config.Server{Listen: c.listen, PublicURL: c.publicURL}, fixedToken())
		if status, _ := request(t, a.URL()+cardPath, "", "Host", c.host); status != c.want {
			t.Errorf("%+v: status %d", c, status)
		}
		status, _ := request(t, a.URL(), getTaskCall("x"), "Host", c.host, "Origin", "https://page.example", "Authorization", "Bearer "+token)
		if status != http.StatusForbidden {
			t.Errorf("%+v: another site's page got status %d", c, status)
		}
	}
}
