//go:build unix

package main

import (
	"cmp"
	"io"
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
	accessRPC     = `{"jsonrpc":"2.0","id":1,"method":"ListTasks"}`
)

type accessRow struct{ request, body, mayCall string }

// mounts has rows for each pattern that is given to a mux, as the source spells it.
var mounts = map[string][]accessRow{
	`MCPPath`: {{"POST /mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"agora_task","arguments":{"action":"dispatches"}}}`, senders}},

	`dashboard.Path`: {{"GET /dashboard/", "", everyone}},
	`"GET "+Path`:    {{"GET /dashboard/nodes", "", everyone}, {"GET /dashboard/assets/routes.js", "", everyone}},

	`"/"`:                     {{"POST /", accessRPC, senders}},
	`base+cardPath`:           {{"GET /.well-known/agent-card.json", "", everyone}, {"GET /agents/local/echo/.well-known/agent-card.json", "", everyone}},
	`base+cardPath+"/{$}"`:    {{"GET /.well-known/agent-card.json/", "", everyone}},
	`base+legacyCardPath`:     {{"GET /.well-known/agent.json", "", everyone}},
	`base+rpcPath`:            {{"POST /a2a", accessRPC, senders}, {"POST /agents/local/echo/a2a", accessRPC, senders}},
	`root+"/{$}"`:             {{"POST /a2a/", accessRPC, senders}, {"POST /agents/local/echo/", accessRPC, senders}},
	`root+"/"`:                {{"GET /tasks", "", senders}, {"GET /agents/local/echo/a2a/tasks", "", senders}},
	`oneTarget`:               {{"POST /agents/local/echo", accessRPC, senders}},
	`"GET "+oneTarget`:        {{"GET /agents/local/echo", "", everyone}},
	`"GET "+oneTarget+"/{$}"`: {{"GET /agents/local/echo/", "", everyone}},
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

// inSource returns the first group of each match in the folders' code. A
// [http.ServeMux] cannot list its patterns.
func inSource(t *testing.T, pattern string, folders ...string) (found []string) {
	for _, folder := range folders {
		files, err := filepath.Glob(filepath.Join(proc.Root(t), folder, "*.go"))
		check.OK(t, err)
		for _, file := range slices.DeleteFunc(files, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
			code, err := os.ReadFile(file)
			check.OK(t, err)
			for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(code, -1) {
				found = append(found, string(match[1]))
			}
		}
	}
	return agora.SortedSet(found)
}

func TestEveryRouteBesideRESTHasARow(t *testing.T) {
	mounted := inSource(t, `(?:mux|server|store)\.Handle(?:Func)?\(\s*([^,]+),`, "a2a", "mcp", "pkg/app", "pkg/dashboard", "pkg/server", "cmd/agora", "cmd/agora-store")
	passedOn := []string{"pattern", "spec.Pattern()"} // by Server.Handle, and from the REST table
	equal(t, "the patterns", mounted, slices.Sorted(slices.Values(slices.AppendSeq(passedOn, maps.Keys(mounts)))))
	equal(t, "the A2A operations", inSource(t, `\{"(\w+)",.* runs\(`, "a2a"), slices.Sorted(maps.Keys(a2aOperations)))
}

func TestEveryRouteBesideRESTWithEveryCaller(t *testing.T) {
	t.Parallel()
	m := proc.NewMachine(t).With("AGORA_API_TOKEN=the-admin-token-of-this-test")
	server := m.Serve("agora", "start")
	m.AddUser(agora.RoleAdmin)
	m.AddUser(agora.RoleMember)
	as := func(token string) *http.Client { return &http.Client{Transport: bearer(token)} }
	callers := map[string]*http.Client{
		"nobody": {}, "stranger": as("change-me"), "revoked": as(clientToken(m, "gone")), "node": as(nodeToken(m, "n")),
		"client": as(clientToken(m, "caller")), "admin": as("the-admin-token-of-this-test"),
		"member": testkit.SignIn(t, server.URL, agora.RoleMember).HTTP, "signed-in-admin": testkit.SignIn(t, server.URL, agora.RoleAdmin).HTTP,
	}
	m.Run("agora", "tokens", "revoke", "gone")

	rows := slices.Concat(slices.Collect(maps.Values(mounts))...)
	for method, row := range a2aOperations {
		rows = append(rows, row, accessRow{"POST /a2a", `{"jsonrpc":"2.0","id":1,"method":"` + method + `","params":` + row.body + `}`, row.mayCall})
	}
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
