package api_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/api/route"
	"github.com/agora/agora/pkg/testkit"
)

type reply struct {
	status int
	header http.Header
	body   []byte
}

func do(t *testing.T, s *testkit.Store, token, request, body string, header ...string) reply {
	t.Helper()
	method, path, _ := strings.Cut(request, " ")
	req, err := http.NewRequestWithContext(t.Context(), method, s.URL+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	for pair := range slices.Chunk(header, 2) {
		req.Header.Set(pair[0], pair[1])
	}
	response, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return reply{response.StatusCode, response.Header, data}
}

func (r reply) message(t *testing.T) string {
	t.Helper()
	var e struct{ Message string }
	if err := json.Unmarshal(r.body, &e); err != nil || e.Message == "" {
		t.Fatalf("the body of a %d is %q, not a JSON message", r.status, r.body)
	}
	return e.Message
}

// Who may call what is spelt out here, and not read from the route table, so
// that a change to either is noticed.
var mayCall = map[string]string{
	"GET /api/health":                                            "nobody stranger client heartbeat dispatch delivery neighbour",
	"GET /ready":                                                 "nobody stranger client heartbeat dispatch delivery neighbour",
	"GET /metrics":                                               "client",
	"GET /api/openapi.json":                                      "nobody stranger client heartbeat dispatch delivery neighbour",
	"POST /api/dashboard/session/login":                          "nobody stranger client heartbeat dispatch delivery neighbour",
	"POST /api/dashboard/session/logout":                         "nobody stranger client heartbeat dispatch delivery neighbour",
	"GET /api/dashboard/session":                                 "nobody stranger client heartbeat dispatch delivery neighbour",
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
	"POST /api/dashboard/setup":                                  "nobody stranger client heartbeat dispatch delivery neighbour",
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
	for _, scope := range []agora.Scope{agora.ScopeHeartbeat, agora.ScopeDispatch, agora.ScopeDelivery} {
		issued, err := s.Admin().CredentialIssue(t.Context(), agora.CredentialIssueParams{NodeID: "n", Scopes: []agora.Scope{scope}})
		if err != nil {
			t.Fatal(err)
		}
		tokens[string(scope)] = issued.Token
	}
	for _, spec := range route.All() {
		allowed, listed := mayCall[spec.Pattern()]
		if !listed {
			t.Errorf("%s has no row", spec.Pattern())
		}
		for caller, token := range tokens {
			got := do(t, s, token, strings.NewReplacer("{node}", "n", "{id}", "x").Replace(spec.Pattern()), "{}")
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

func TestBadInputNamesTheFieldAndChangesNothing(t *testing.T) {
	s := testkit.StartStore(t)
	s.Worker("n")
	const create = "POST /api/runtime-nodes/n/dispatches"
	const valid = `"runtime_target_ref":"dsh:n:default","idempotency_key":"k"`
	for _, c := range []struct {
		request, body string
		status        int
		mentions      string
	}{
		{create, `{`, 400, "not valid JSON"},
		{create, `[]`, 400, "body must be an object"},
		{create, `{` + valid + `,"prompt":"p"} trailing`, 400, "not valid JSON"},
		{create, `{` + valid + `}`, 400, "prompt is required"},
		{create, `{` + valid + `,"prompt":" \n"}`, 400, "prompt is required"},
		{create, `{` + valid + `,"prompt":7}`, 400, "prompt must be a string"},
		{create, `{` + valid + `,"prompt":"a","prompt":"b"}`, 400, "prompt"},
		{create, `{` + valid + `,"prompt":"p","promt":"p"}`, 400, "promt is not a known field"},
		{create, `{` + valid + `,"prompt":"p","metadata":[1]}`, 400, "metadata must be an object"},
		{create, `{` + valid + `,"prompt":"p","metadata":{"a":"` + strings.Repeat("x", agora.MaxMetadataBytes) + `"}}`, 400, "metadata is larger"},
		{create, `{` + valid + `,"prompt":"p","metadata":` + strings.Repeat(`{"a":`, 20_000) + `}`, 400, "depth"},
		{create, `{` + valid + `,"prompt":"p","metadata":{"a":` + strings.Repeat(`[`, 9998) + strings.Repeat(`]`, 9998) + `}}`, 400, "metadata is nested more than 100"},
		{create, `{` + valid + `,"prompt":"p","max_attempts":11}`, 400, "max_attempts must be from 1 to 10"},
		{create, `{` + valid + `,"prompt":"p","context_id":"a\u0000"}`, 400, "context_id"},
		{create, `{"runtime_target_ref":"dsh:n:default","prompt":"p"}`, 400, "idempotency_key is required"},
		{create, `{"runtime_target_ref":"dsh:m:default","prompt":"p","idempotency_key":"k"}`, 400, "must start with dsh:n:"},
		{create, `{"prompt":"` + strings.Repeat("x", agora.MaxBodyBytes) + `"}`, 413, "body is larger"},
		{"POST /api/runtime-nodes/m/dispatches", `{"runtime_target_ref":"dsh:m:a","prompt":"p","idempotency_key":"k"}`, 404, "never connected"},
		{"POST /api/runtime-nodes/n/dispatches/claim", `{"instance_id":"i","lease_seconds":5}`, 400, "lease_seconds must be from 15 to 600"},
		{"POST /api/runtime-nodes/n/dispatches/claim", `{"instance_id":"i","lease_seconds":15.5}`, 400, "lease_seconds must be a whole number"},
		{"POST /api/runtime-nodes/n/dispatches/x/complete", `{"instance_id":"i","claim_token":"t","status":"pending"}`, 400, "status must be one of"},
		{"PUT /api/runtime-nodes/Bad:Name/heartbeat", `{}`, 400, "node must be"},
		{"PUT /api/runtime-nodes/m/heartbeat", `{"agents":[{"agent_ref":1}]}`, 400, "agents.0.agent_ref must be a string"},
		{"POST /api/runtime-nodes/n/credentials", `{"scopes":["admin"]}`, 400, "scopes.0 must be one of"},
		{"POST /api/client-tokens", `{"client":"c","scopes":["admin"]}`, 400, "scopes"},
		{"GET /api/runtime-dispatches?limit=many", ``, 400, "limit must be a whole number"},
		{"GET /api/runtime-dispatches?status=x'--", ``, 400, "status must be one of"},
		{"GET /api/runtime-dispatches/%00", ``, 400, "id"},
		{"GET /api/runtime-dispatches/x/events", ``, 404, "no dispatch"},
		{"DELETE /api/runtime-dispatches", ``, 405, "method must be"},
		{"GET /api/api/health", ``, 404, "must not end in /api"},
		{"GET /elsewhere", ``, 404, "no route"},
	} {
		got := do(t, s, s.AdminToken, c.request, c.body)
		if message := got.message(t); got.status != c.status || !strings.Contains(message, c.mentions) || len(message) > 1000 {
			t.Errorf("%s %.80s = %d %.1200q, want %d with %q", c.request, c.body, got.status, message, c.status, c.mentions)
		}
	}
	if got := do(t, s, s.AdminToken, "GET /api/runtime-dispatches", ""); string(got.body) != `{"dispatches":[],"next_cursor":null}` {
		t.Errorf("dispatches afterwards: %s", got.body)
	}
}

func TestEventFeed(t *testing.T) {
	s := testkit.StartStore(t)
	w := s.Worker("n")
	do(t, s, s.AdminToken, "POST /api/runtime-dispatches", `{"prompt":"p"}`)
	d := w.Claim()
	w.Report(d, agora.Event{Type: agora.EventText, Text: "two\r\n\ndata: lines"})
	w.Complete(d, "answer")

	feed := "GET /api/runtime-dispatches/" + d.ID + "/events"
	got := do(t, s, s.AdminToken, feed, "", "Last-Event-ID", "1")
	frames := strings.Split(string(got.body), "\n\n")
	if got.header.Get("Content-Type") != "text/event-stream" || len(frames) != 3 ||
		!strings.HasPrefix(frames[0], "id: 2\ndata: {") || !strings.HasPrefix(frames[1], "id: 3\ndata: {") || !strings.Contains(frames[1], `"answer":"answer"`) {
		t.Errorf("feed after event 1:\n%s", got.body)
	}
	if got := do(t, s, s.AdminToken, feed, "", "Last-Event-ID", "3"); got.status != http.StatusNoContent {
		t.Errorf("feed after its end = %d, want 204", got.status)
	}
	if got := do(t, s, s.AdminToken, feed, "", "Last-Event-ID", "x"); !strings.Contains(got.message(t), "Last-Event-ID") {
		t.Errorf("bad cursor = %s", got.body)
	}
}

func TestAResultWithKeysThatAreNewToUsIsStored(t *testing.T) {
	s := testkit.StartStore(t)
	w := s.Worker("n")
	do(t, s, s.AdminToken, "POST /api/runtime-dispatches", `{"prompt":"p"}`)
	d := w.Claim()
	result := `{"instance_id":"` + w.Beat.InstanceID + `","claim_token":"` + string(d.ClaimToken) + `","status":"completed","later":1,
		"result_envelope":{"schema":"` + agora.EnvelopeSchema + `","answer":"kept","later":{},"usage":{"later":2}}}`
	got := do(t, s, s.NodeToken("n"), "POST /api/runtime-nodes/n/dispatches/"+d.ID+"/complete", result)
	stored, err := s.Admin().DispatchGet(t.Context(), agora.DispatchGetParams{ID: d.ID})
	if err != nil || got.status != http.StatusOK || stored.Status != agora.Completed || stored.Answer() != "kept" {
		t.Fatalf("complete = %d %s; stored %+v, %v", got.status, got.body, stored, err)
	}
}

func TestIdlePollsWriteNothing(t *testing.T) {
	s := testkit.StartStore(t)
	w := s.Worker("n")
	token := s.NodeToken("n")
	poll := func() {
		for _, queue := range []string{"dispatches", "deliveries"} {
			if got := do(t, s, token, "POST /api/runtime-nodes/n/"+queue+"/claim", `{"instance_id":"`+w.Beat.InstanceID+`"}`); got.status != http.StatusOK {
				t.Fatalf("%d %s", got.status, got.body)
			}
		}
		s.Advance(0)
	}
	poll() // the first use of a token is stamped
	before, err := os.ReadFile(s.Settings.DB + "-wal")
	for range 20 {
		poll()
	}
	if after, _ := os.ReadFile(s.Settings.DB + "-wal"); err != nil || !bytes.Equal(before, after) {
		t.Fatalf("the write-ahead log changed (%v)", err)
	}
}
