package api_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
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
	check.OK(t, err)
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	for pair := range slices.Chunk(header, 2) {
		req.Header.Set(pair[0], pair[1])
	}
	response, err := http.DefaultClient.Do(req)
	check.OK(t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	check.OK(t, err)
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
		{"GET /api/runtime-dispatches?q=100%", ``, 400, "query is not well formed"},
		{"GET /api/runtime-dispatches?status=failed;limit=1", ``, 400, "query is not well formed"},
		{"POST /api/contexts/reset", `{"context_id":"c","runtime_target_ref":"a\u0000"}`, 400, "runtime_target_ref must be printable"},
		{"POST /api/govern/operations", `{"project_file":"{}"}`, 400, "project_file must be a string in base64"},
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

// Each target repeats its node's workspaces and bots.
func TestAListOfTargetsIsBounded(t *testing.T) {
	s := testkit.StartStore(t)
	register := func(node string, agents int, change func(*agora.Profile)) error {
		names := make([]string, agents)
		for i := range names {
			names[i] = strconv.Itoa(i)
		}
		beat := testkit.Heartbeat(node, names...)
		change(&beat.Profile)
		return check.Err(s.Admin().NodeHeartbeat(t.Context(), beat))
	}
	long := strings.Repeat("x", 100<<10)
	workspace := func(p *agora.Profile) { p.Workspaces = slices.Repeat([]string{long[:agora.MaxKeyChars]}, 400) }
	bot := func(p *agora.Profile) {
		p.Bots = []agora.Bot{{Provider: "discord", BotRef: "b", PlatformID: agora.Optional(long)}}
	}
	check.OK(t, errors.Join(register("a", 50, workspace), register("b", 1, bot)))
	first := check.Must(s.Admin().TargetList(t.Context(), agora.Page{}))
	rest := check.Must(s.Admin().TargetList(t.Context(), agora.Page{Cursor: string(first.NextCursor)}))
	if len(first.Targets) != 50 || len(rest.Targets) != 1 || rest.NextCursor != "" {
		t.Errorf("the pages have %d and %d targets, want 50 and 1", len(first.Targets), len(rest.Targets))
	}
	check.Fails(t, register("c", agora.MaxAgents, workspace), agora.ErrInvalid, "several nodes")
	check.Fails(t, register("c", agora.MaxAgents, bot), agora.ErrInvalid, "several nodes")
}

func TestTaskRoutesDropUnknownKeys(t *testing.T) {
	s := testkit.StartStore(t)
	const body = `{"title":"t","scheduler":null,"project_id":null,"workflow_override":null,"im_target":{"provider":"p","guild":"g"}}`
	do(t, s, s.AdminToken, "POST /api/tasks", body).is(t, http.StatusOK, "a task with unknown keys")
}
