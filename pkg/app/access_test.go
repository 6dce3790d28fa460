package app

import (
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/testkit/check"
)

// mounts has a row for all that is served beside REST, whose rows are in package api.
var mounts = map[string]struct{ open, closed []string }{
	"/mcp":        {closed: []string{"POST /mcp", "GET /mcp", "DELETE /mcp"}},
	"/mcp/{$}":    {closed: []string{"POST /mcp/"}},
	"/dashboard/": {open: []string{"GET /dashboard/"}},
	"/": {
		open: []string{"GET /.well-known/agent-card.json", "GET /.well-known/agent.json"},
		closed: []string{
			"POST /", "POST /a2a", "POST /agents/n/a", "POST /agents/n/a/a2a",
			"POST /a2a/message:send", "GET /a2a/tasks", "GET /a2a/tasks/t", "GET /agents/n/a/a2a/tasks",
		},
	},
}

func TestEveryMountWithEveryCaller(t *testing.T) {
	settings := config.Server{DB: filepath.Join(t.TempDir(), "store.db"), Listen: "127.0.0.1:0", AdminToken: "token"}
	app, err := Open(t.Context(), settings, nil, slog.New(slog.DiscardHandler))
	check.OK(t, err)
	defer app.server.Close()
	if served, listed := agora.SortedSet(app.server.Mounted()), slices.Sorted(maps.Keys(mounts)); !slices.Equal(served, listed) {
		t.Errorf("the app serves %q, and there are rows for %q", served, listed)
	}
	client := check.Must(app.As(agora.Admin()).CredentialIssue(t.Context(), agora.CredentialIssueParams{Client: "c"})).Token
	for _, row := range mounts {
		for _, request := range slices.Concat(row.open, row.closed) {
			for caller, token := range map[string]string{"nobody": "", "stranger": "change-me", "client": client} {
				method, path, _ := strings.Cut(request, " ")
				r := httptest.NewRequest(method, "http://localhost"+path, strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"ListTasks"}`))
				r.Header.Set("Authorization", "Bearer "+token)
				r.Header.Set("Content-Type", "application/json")
				w := httptest.NewRecorder()
				app.server.Handler().ServeHTTP(w, r)
				refused := w.Code == http.StatusUnauthorized || w.Code == http.StatusForbidden
				if may := caller == "client" || slices.Contains(row.open, request); refused == may || w.Code >= 500 {
					t.Errorf("%s as %s = %d %s", request, caller, w.Code, w.Body)
				}
			}
		}
	}
}
