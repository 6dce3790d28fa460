//go:build unix

package main

import (
	"cmp"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/proc"
)

// This is the access table of all that is served beside REST. That of REST and
// signing in is in pkg/api.

const (
	everyone = "nobody stranger revoked node member signed-in-admin client admin"
	senders  = "client admin"

	accessMessage = `{"message":{"messageId":"m","role":"ROLE_USER","parts":[{"text":"p"}]}}`
	accessMCP     = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"agora_task","arguments":{"action":"dispatches"}}}`
	accessRPC     = `{"jsonrpc":"2.0","id":1,"method":"ListTasks"}`
)

type accessRow struct{ request, body, mayCall string }

// mounts has rows for each pattern that is given to a mux: its folder, and how the source spells it.
var mounts = map[string][]accessRow{
	`pkg/app MCPPath`:        {{"POST /mcp", accessMCP, senders}},
	`pkg/app MCPPath+"/{$}"`: {{"POST /mcp/", accessMCP, senders}},

	`pkg/app dashboard.Path`:    {{"GET /dashboard/", "", everyone}},
	`pkg/dashboard "GET "+Path`: {{"GET /dashboard/nodes", "", everyone}, {"GET /dashboard/assets/routes.js", "", everyone}},

	`pkg/app "/"`:                 {{"POST /", accessRPC, senders}},
	`a2a root+cardPath`:           {{"GET /.well-known/agent-card.json", "", everyone}, {"GET /a2a/.well-known/agent-card.json", "", everyone}, {"GET /agents/local/echo/.well-known/agent-card.json", "", everyone}},
	`a2a root+cardPath+"/{$}"`:    {{"GET /.well-known/agent-card.json/", "", everyone}},
	`a2a root+legacyCardPath`:     {{"GET /.well-known/agent.json", "", everyone}},
	`a2a base+rpcPath`:            {{"POST /a2a", accessRPC, senders}, {"POST /agents/local/echo/a2a", accessRPC, senders}},
	`a2a root+"/{$}"`:             {{"POST /a2a/", accessRPC, senders}, {"POST /agents/local/echo/", accessRPC, senders}},
	`a2a root+"/"`:                {{"GET /tasks", "", senders}, {"GET /agents/local/echo/a2a/tasks", "", senders}},
	`a2a oneTarget`:               {{"POST /agents/local/echo", accessRPC, senders}},
	`a2a "GET "+oneTarget`:        {{"GET /agents/local/echo", "", everyone}},
	`a2a "GET "+oneTarget+"/{$}"`: {{"GET /agents/local/echo/", "", everyone}},

	`cmd/agora-store dashboard.Path`: {{"GET /dashboard/", "", everyone}},
}

// notMounts are the other calls of a Handle or HandleFunc.
var notMounts = []string{
	// REST, and what a server passes on to it or to a mount.
	`pkg/api spec.Pattern()`, `pkg/api path`, `pkg/api "/api/"`, `pkg/server spec.Pattern()`, `pkg/server pattern`, `pkg/server "/"`,
	// Served by DSH, which knows none of these callers.
	`bridge "GET /"`, `bridge "POST /"`, `bridge/agoraplugin/panel spec.Pattern()`, `bridge/agoraplugin/panel "/"`,
	`bridge/agoraplugin/panel "GET "+filesPath+"/host.js"`,
	`bridge/agoraplugin/panel "GET "+filesPath+dashboard.Path+"assets/"`,
	`bridge/agoraplugin/panel "GET "+filesPath+dashboard.Path+"assets/{$}"`,
	// Not a route.
	`bridge/agoraplugin/extensions host`, `bridge/agoraplugin/gac host`, `mcp reply`, `pkg/logs ctx`, `pkg/logs context.Background()`,
}

// a2aOperations has each operation over HTTP+JSON, with the params that JSON-RPC takes.
var a2aOperations = map[string]accessRow{
	"SendMessage":                      {"POST /message:send", accessMessage, senders},
	"SendStreamingMessage":             {"POST /message:stream", accessMessage, senders},
	"SubscribeToTask":                  {"POST /tasks/x:subscribe", `{"id":"x"}`, senders},
	"CancelTask":                       {"POST /tasks/x:cancel", `{"id":"x"}`, senders},
	"GetTask":                          {"GET /tasks/x", `{"id":"x"}`, senders},
	"ListTasks":                        {"GET /tasks", `{}`, senders},
	"CreateTaskPushNotificationConfig": {"POST /tasks/x/pushNotificationConfigs", `{"taskId":"x","url":"https://push.invalid/"}`, senders},
	"ListTaskPushNotificationConfigs":  {"GET /tasks/x/pushNotificationConfigs", `{"taskId":"x"}`, senders},
	"GetTaskPushNotificationConfig":    {"GET /tasks/x/pushNotificationConfigs/y", `{"taskId":"x","id":"y"}`, senders},
	"DeleteTaskPushNotificationConfig": {"DELETE /tasks/x/pushNotificationConfigs/y", `{"taskId":"x","id":"y"}`, senders},
	"GetExtendedAgentCard":             {"GET /extendedAgentCard", `{}`, senders},
}

// inSource returns the folder and the first group of each match in all the
// product's code. A [http.ServeMux] cannot list its patterns.
func inSource(t *testing.T, pattern string) (found []string) {
	tree, wanted := os.DirFS(proc.Root(t)), regexp.MustCompile(pattern)
	check.OK(t, fs.WalkDir(tree, ".", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == "testdata" || entry.Name() == "testkit" || file != "." && file[0] == '.'):
			return fs.SkipDir
		case !strings.HasSuffix(file, ".go") || strings.HasSuffix(file, "_test.go"):
			return nil
		}
		code, err := fs.ReadFile(tree, file)
		for _, match := range wanted.FindAllSubmatch(code, -1) {
			found = append(found, filepath.Dir(file)+" "+string(match[1]))
		}
		return err
	}))
	return agora.SortedSet(found)
}

func TestEveryRouteBesideRESTHasARow(t *testing.T) {
	listed := slices.AppendSeq(slices.Clone(notMounts), maps.Keys(mounts))
	check.Equal(t, "the patterns", inSource(t, `\.Handle(?:Func)?\(\s*([^,\n]+),`), agora.SortedSet(listed))
	var operations []string
	for name := range a2aOperations {
		operations = append(operations, "a2a "+name)
	}
	check.Equal(t, "the A2A operations", inSource(t, `\{"(\w+)",.* runs\(`), agora.SortedSet(operations))
}

func TestEveryRouteBesideRESTWithEveryCaller(t *testing.T) {
	t.Parallel()
	var ofStart, ofStore []accessRow
	for mount, rows := range mounts {
		if len(rows) == 0 {
			t.Errorf("%s has no row", mount)
		}
		if strings.HasPrefix(mount, "cmd/agora-store ") {
			ofStore = append(ofStore, rows...)
		} else {
			ofStart = append(ofStart, rows...)
		}
	}
	for method, row := range a2aOperations {
		ofStart = append(ofStart, row, accessRow{"POST /a2a", `{"jsonrpc":"2.0","id":1,"method":"` + method + `","params":` + row.body + `}`, row.mayCall})
	}
	tryEveryCaller(t, ofStart, "agora", "start")
	tryEveryCaller(t, ofStore, "agora-store")
}

func tryEveryCaller(t *testing.T, rows []accessRow, command ...string) {
	m := proc.NewMachine(t).With("AGORA_API_TOKEN=the-admin-token-of-this-test")
	server := m.Serve(command...)
	m.AddUser(agora.RoleAdmin)
	m.AddUser(agora.RoleMember)
	as := func(token string) *http.Client { return &http.Client{Transport: bearer(token)} }
	callers := map[string]*http.Client{
		"nobody": {}, "stranger": as("change-me"), "revoked": as(clientToken(m, "gone")), "node": as(nodeToken(m, "n")),
		"client": as(clientToken(m, "caller")), "admin": as("the-admin-token-of-this-test"),
		"member": testkit.SignIn(t, server.URL, agora.RoleMember).HTTP, "signed-in-admin": testkit.SignIn(t, server.URL, agora.RoleAdmin).HTTP,
	}
	m.Run("agora", "tokens", "revoke", "gone")

	for _, row := range rows {
		for name, caller := range callers {
			method, path, _ := strings.Cut(row.request, " ")
			r, err := http.NewRequestWithContext(t.Context(), method, server.URL+path, strings.NewReader(row.body))
			check.OK(t, err)
			r.Header.Set("Content-Type", "application/json")
			response, err := caller.Do(r)
			check.OK(t, err)
			answer, err := io.ReadAll(response.Body)
			check.OK(t, cmp.Or(err, response.Body.Close()))
			status := response.StatusCode
			refused := status == http.StatusUnauthorized || status == http.StatusForbidden || strings.Contains(string(answer), `"isError":true`)
			noRoute := status == http.StatusMethodNotAllowed || status == http.StatusNotFound && !strings.Contains(path, "/tasks/x")
			if refused == slices.Contains(strings.Fields(row.mayCall), name) || noRoute || status >= 500 {
				t.Errorf("%s %s as %s = %d %.300s", row.request, row.body, name, status, answer)
			}
		}
	}
}
