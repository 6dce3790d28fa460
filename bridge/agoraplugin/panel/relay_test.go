package panel_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/agora/agora/bridge/agoraplugin/panel"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/api/route"
	"github.com/agora/agora/pkg/client"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

type object = map[string]any

// relayTo returns a way to call a store through a relay that has the admin token.
func relayTo(t *testing.T, s *testkit.Store) func(context.Context, object) (int, gjson.Result) {
	admin, err := client.New(s.URL, s.AdminToken, nil)
	check.OK(t, err)
	relay := panel.Relay(func() agora.Service { return admin }, error.Error)
	return func(ctx context.Context, call object) (int, gjson.Result) {
		w := httptest.NewRecorder()
		relay.ServeHTTP(w, httptest.NewRequestWithContext(ctx, http.MethodPost, "/", strings.NewReader(string(agora.ObjectOf(call)))))
		return w.Code, gjson.Parse(w.Body.String())
	}
}

func TestOnlyClientRoutesAreCarriedEvenWithTheAdminToken(t *testing.T) {
	send := relayTo(t, testkit.StartStore(t))
	secretive := regexp.MustCompile(`\b(begin|finish|pushes)\b`)
	for _, spec := range route.All() {
		path, below := strings.CutPrefix(regexp.MustCompile(`\{\w+\}`).ReplaceAllString(spec.Path, "x"), "/api/")
		if !below {
			continue
		}
		status, reply := send(t.Context(), object{"method": spec.Method, "path": path})
		refused := status == http.StatusForbidden && strings.Contains(reply.Get("error.message").Str, "DSH does not carry")
		if want := spec.Scope != agora.ScopeClient || spec.Media != route.JSON || secretive.MatchString(path); refused != want {
			t.Errorf("%s, of the scope %s, gave %d %.200s", spec.Pattern(), spec.Scope, status, reply)
		}
	}
}

func TestAnswersAreTheStores(t *testing.T) {
	s := testkit.StartStore(t)
	s.Worker("box", "coder")
	send := relayTo(t, s)
	expect := func(call object, wantStatus int, path, want string) gjson.Result {
		t.Helper()
		status, reply := send(t.Context(), call)
		if status != wantStatus || reply.Get(path).String() != want {
			t.Errorf("%v gave %d %s, want %d with %s = %s", call, status, reply, wantStatus, path, want)
		}
		return reply
	}
	post := func(path string, body any) object { return object{"method": "POST", "path": path, "body": body} }
	get := func(path string) object { return object{"method": "GET", "path": path} }

	one := "runtime-dispatches/" + expect(post("runtime-dispatches", object{"prompt": "hi"}), 201, "value.status", "pending").Get("value.id").Str
	expect(get("runtime-dispatches?status=pending"), 200, "value.dispatches.#", "1")
	expect(get("runtime-dispatches?status=failed"), 200, "value.dispatches.#", "0")
	expect(post(one+"/retry", nil), 409, "error.code", "conflict")
	expect(get("runtime-dispatches/absent"), 404, "error.code", "not_found")
	expect(post("runtime-dispatches", object{}), 400, "error.field", "prompt")
	expect(post("runtime-dispatches", object{"prompt": "hi", "colour": "red"}), 400, "error.code", "invalid")
	expect(get("runtime-dispatches?limit=many"), 400, "error.field", "limit")
	expect(get("absent"), 404, "error.code", "not_found")
	expect(object{"path": "tasks"}, 400, "error.field", "method")
	for _, path := range []string{"", "/tasks", "tasks/", "../metrics", "tasks/../client-tokens", "tasks/%zz"} {
		expect(get(path), 400, "error.field", "path")
	}

	s.Stop()
	expect(get(one), 503, "error.code", "unavailable")
}

func TestAWaitEndsWithItsRequest(t *testing.T) {
	arrived, left := make(chan struct{}), make(chan struct{})
	holding := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		close(arrived)
		<-r.Context().Done()
		close(left)
	}))
	defer holding.Close()
	ctx, hangUp := context.WithCancel(t.Context())
	go relayTo(t, &testkit.Store{URL: holding.URL})(ctx, object{"method": "GET", "path": "runtime-dispatches/x?wait_ms=50000"})
	<-arrived
	hangUp()
	<-left
}
