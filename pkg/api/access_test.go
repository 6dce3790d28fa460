package api_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/api/route"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

const anyone = "nobody stranger client heartbeat dispatch delivery neighbour"

// Who may call what is spelt out here, and not read from the route table, so
// that a change to either is noticed. Package app has the rows of what is not REST.
var mayCall = map[string]string{
	"GET /api/health":                                            anyone,
	"GET /ready":                                                 anyone,
	"GET /metrics":                                               "client",
	"GET /api/openapi.json":                                      anyone,
	"POST /api/dashboard/session/login":                          anyone,
	"POST /api/dashboard/session/logout":                         anyone,
	"GET /api/dashboard/session":                                 anyone,
	"GET /api/whoami":                                            "client heartbeat dispatch delivery neighbour",
	"POST /api/runtime-handshake":                                "heartbeat neighbour",
	"PUT /api/runtime-nodes/{node}/heartbeat":                    "heartbeat",
	"GET /api/runtime-nodes":                                     "client",
	"GET /api/runtime-nodes/{node}":                              "client",
	"DELETE /api/runtime-nodes/{node}":                           "",
	"GET /api/runtime-targets":                                   "client",
	"POST /api/runtime-dispatches":                               "client",
	"POST /api/runtime-nodes/{node}/dispatches":                  "client",
	"GET /api/runtime-dispatches":                                "client",
	"GET /api/runtime-dispatch-search":                           "client",
	"GET /api/runtime-nodes/{node}/dispatches":                   "client",
	"GET /api/runtime-dispatches/{id}":                           "client",
	"POST /api/runtime-dispatches/{id}/cancel":                   "client",
	"GET /api/runtime-dispatches/{id}/progress":                  "client",
	"GET /api/runtime-dispatches/{id}/events":                    "client",
	"POST /api/runtime-nodes/{node}/dispatches/claim":            "dispatch",
	"POST /api/runtime-nodes/{node}/dispatches/{id}/renew":       "dispatch",
	"POST /api/runtime-nodes/{node}/dispatches/{id}/progress":    "dispatch",
	"POST /api/runtime-nodes/{node}/dispatches/{id}/events":      "dispatch",
	"POST /api/runtime-nodes/{node}/dispatches/{id}/complete":    "dispatch",
	"POST /api/runtime-nodes/{node}/deliveries/claim":            "delivery",
	"POST /api/runtime-nodes/{node}/deliveries/{id}/complete":    "delivery",
	"POST /api/runtime-dispatches/{id}/retry":                    "client",
	"POST /api/runtime-deliveries/{id}/retry":                    "",
	"POST /api/runtime-nodes/{node}/dispatches/{id}/asks":        "dispatch",
	"GET /api/asks":                                              "client",
	"GET /api/asks/{id}":                                         "client",
	"POST /api/asks/{id}/decide":                                 "human",
	"POST /api/replies":                                          "client",
	"POST /api/merge-proposals":                                  "client",
	"GET /api/merge-proposals":                                   "client",
	"GET /api/merge-proposals/{id}":                              "client",
	"POST /api/merge-proposals/{id}/decision":                    "human",
	"POST /api/merge-proposals/{id}/execute":                     "client",
	"POST /api/merge-proposals/{id}/begin":                       "client",
	"POST /api/merge-proposals/{id}/finish":                      "client",
	"POST /api/govern/operations":                                "client",
	"POST /api/govern/assessments":                               "client",
	"GET /api/govern/operation":                                  "client",
	"POST /api/govern/operations/{id}/end":                       "client",
	"POST /api/govern/operations/{id}/lease":                     "client",
	"POST /api/govern/operations/{id}/witness":                   "client",
	"POST /api/govern/operations/{id}/spend-exemption":           "client",
	"POST /api/govern/consents":                                  "client",
	"GET /api/govern/consents":                                   "client",
	"GET /api/govern/consents/{id}":                              "client",
	"POST /api/govern/consents/{id}/decide":                      "human",
	"GET /api/govern/leases":                                     "client",
	"GET /api/govern/audit":                                      "client",
	"POST /api/contexts/reset":                                   "client",
	"POST /api/pushes/check":                                     "client",
	"POST /api/runtime-dispatches/{id}/pushes":                   "client",
	"GET /api/runtime-dispatches/{id}/pushes":                    "client",
	"DELETE /api/runtime-dispatches/{id}/pushes/{push}":          "client",
	"POST /api/tasks":                                            "client",
	"GET /api/tasks":                                             "client",
	"GET /api/tasks/{id}":                                        "client",
	"GET /api/tasks/{id}/status":                                 "client",
	"GET /api/tasks/{id}/flow-log":                               "client",
	"POST /api/tasks/{id}/advance":                               "client",
	"POST /api/tasks/{id}/pause":                                 "client",
	"POST /api/tasks/{id}/resume":                                "client",
	"POST /api/tasks/{id}/unblock":                               "client",
	"POST /api/tasks/{id}/cancel":                                "client",
	"POST /api/tasks/{id}/approve":                               "human",
	"POST /api/tasks/{id}/reject":                                "human",
	"POST /api/tasks/{id}/archon-approve":                        "human",
	"POST /api/tasks/{id}/archon-reject":                         "human",
	"POST /api/tasks/{id}/confirm":                               "human",
	"GET /api/task-decisions":                                    "client",
	"GET /api/tasks/{id}/participant-bindings":                   "client",
	"GET /api/tasks/{id}/runtime-session-bindings":               "client",
	"PUT /api/tasks/{id}/runtime-session-bindings/{participant}": "client dispatch neighbour",
	"POST /api/artifacts":                                        "client",
	"GET /api/artifacts":                                         "client",
	"GET /api/artifacts/{id}":                                    "client",
	"GET /api/artifacts/{id}/content":                            "client",
	"DELETE /api/artifacts/{id}":                                 "client",
	"POST /api/memories":                                         "client",
	"POST /api/memories/query":                                   "client",
	"GET /api/memories/{id}":                                     "client",
	"DELETE /api/memories/{id}":                                  "client",
	"POST /api/governed-tasks":                                   "client",
	"GET /api/governed-tasks":                                    "client",
	"GET /api/governed-tasks/{id}":                               "client",
	"POST /api/governed-tasks/{id}/revise":                       "client",
	"POST /api/governed-tasks/{id}/design":                       "client",
	"POST /api/governed-tasks/{id}/reopen":                       "client",
	"POST /api/governed-tasks/{id}/complete":                     "client",
	"POST /api/governed-tasks/{id}/cancel":                       "client",
	"POST /api/runtime-dispatches/{id}/experts":                  "client",
	"GET /api/runtime-dispatches/{id}/experts/{helper_id}":       "client",
	"GET /api/agent-scorecards":                                  "client",
	"POST /api/coordination-runs":                                "client",
	"GET /api/coordination-runs":                                 "client",
	"GET /api/coordination-runs/{id}":                            "client",
	"POST /api/coordination-runs/{id}/reconcile":                 "client",
	"POST /api/coordination-runs/{id}/cancel":                    "client",
	"GET /api/runtime-dispatches/{id}/log":                       "client",
	"GET /api/changes":                                           "client",
	"GET /api/overview":                                          "client",
	"POST /api/dashboard/setup":                                  anyone,
	"GET /api/stats":                                             "",
	"GET /api/audit":                                             "",
	"POST /api/prune":                                            "",
	"GET /api/runtime-deliveries":                                "",
	"POST /api/runtime-nodes/{node}/credentials":                 "",
	"GET /api/runtime-nodes/{node}/credentials":                  "",
	"POST /api/runtime-nodes/{node}/credentials/{id}/rotate":     "",
	"POST /api/runtime-nodes/{node}/credentials/{id}/revoke":     "",
	"POST /api/client-tokens":                                    "",
	"GET /api/client-tokens":                                     "",
	"POST /api/client-tokens/{id}/rotate":                        "",
	"POST /api/client-tokens/{id}/revoke":                        "",
}

func TestEveryRouteWithEveryCaller(t *testing.T) {
	s := testkit.StartStore(t)
	tokens := map[string]string{
		"nobody": "", "stranger": "change-me", "admin": s.AdminToken, "client": s.ClientToken("n"), "neighbour": s.NodeToken("other"),
	}
	for _, scope := range agora.NodeScopes() {
		tokens[string(scope)] = check.Must(s.Admin().CredentialIssue(t.Context(), agora.CredentialIssueParams{NodeID: "n", Scopes: []agora.Scope{scope}})).Token
	}
	for pattern := range mayCall {
		if !slices.ContainsFunc(route.All(), func(spec *route.Spec) bool { return spec.Pattern() == pattern }) {
			t.Errorf("%s has a row, and is no route", pattern)
		}
	}
	for _, spec := range route.All() {
		allowed, listed := mayCall[spec.Pattern()]
		if !listed {
			t.Errorf("%s has no row", spec.Pattern())
		}
		for caller, token := range tokens {
			request := strings.NewReplacer("{node}", "n", "{id}", "x").Replace(spec.Pattern())
			if spec.Name == "NodeRemove" {
				request += "?keep_tokens=true" // the later routes need them
			}
			got := do(t, s, token, request, "{}")
			refused := got.status == http.StatusUnauthorized || got.status == http.StatusForbidden
			may := slices.Contains(strings.Fields(allowed), caller) || caller == "admin" && allowed != "human"
			if refused == may || got.status >= 500 {
				t.Errorf("%s as %s = %d %s", spec.Pattern(), caller, got.status, got.body)
			}
			if refused && (got.status == http.StatusUnauthorized) != (token == "") {
				t.Errorf("%s as %s = %d: 401 is for a missing token, 403 for the rest", spec.Pattern(), caller, got.status)
			}
		}
	}
}

func TestEveryRouteWithEverySession(t *testing.T) {
	s := testkit.StartStore(t)
	s.AddUser(agora.RoleMember)
	for _, role := range []agora.Role{agora.RoleMember, agora.RoleAdmin} {
		var cookie string
		for _, spec := range route.All() {
			if cookie == "" {
				cookie = signIn(t, s, agora.SignInParams{Login: testkit.Login(role)}).cookie()
			}
			allowed := strings.Fields(mayCall[spec.Pattern()])
			may := role == agora.RoleAdmin || slices.Contains(allowed, "client") || slices.Contains(allowed, "human")
			got := do(t, s, "", strings.NewReplacer("{node}", "n", "{id}", "x").Replace(spec.Pattern()), "{}", "Cookie", cookie)
			refused := got.status == http.StatusUnauthorized || got.status == http.StatusForbidden
			if refused == (may && spec.Path != "/metrics") || got.status >= 500 {
				t.Errorf("%s as a signed-in %s = %d %s", spec.Pattern(), role, got.status, got.body)
			}
			if spec == route.SignOut {
				cookie = ""
			}
		}
	}
}
