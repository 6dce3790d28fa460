package a2a_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/agora/agora/a2a"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

const coder = "dsh:box:coder"

// fixture is an A2A server on a real store, whose only target is coder.
type fixture struct {
	peer
	store  *testkit.Store
	worker *testkit.Worker
}

func setup(t *testing.T, store *testkit.Store) *fixture {
	t.Helper()
	return &fixture{
		peer:   serve(t, handlerOn(t, store)).as(store.ClientToken("alpha")),
		store:  store,
		worker: store.Worker("box", "coder"),
	}
}

func handlerOn(t *testing.T, store *testkit.Store) http.Handler {
	connect := func(r *http.Request) (a2a.Store, error) { return store.Authenticate(r) }
	return a2a.NewHandler(connect, &a2a.Options{Logger: testLogger(t)})
}

// each runs a test in process and against a remote store.
func each(t *testing.T, test func(t *testing.T, f *fixture)) {
	t.Parallel()
	testkit.EachTransport(t, func(t *testing.T, store *testkit.Store) { test(t, setup(t, store)) })
}

func testLogger(t *testing.T) *slog.Logger { return slog.New(slog.NewTextHandler(t.Output(), nil)) }

// peer calls an A2A server in raw HTTP, with only the headers that Hermes sends.
type peer struct {
	t     *testing.T
	url   string
	token string
}

func serve(t *testing.T, h http.Handler) peer {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return peer{t: t, url: server.URL}
}

func (p peer) as(token string) peer { p.token = token; return p }
func (p peer) at(path string) peer  { p.url += path; return p }

// reply is an HTTP response whose headers have arrived.
type reply struct {
	t      *testing.T
	status int
	header http.Header
	body   *bufio.Reader
	hangUp func()
}

// do sends a request. Headers are names and values; an empty value removes one.
func (p peer) do(method, body string, headers ...string) reply {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.t.Context(), time.Minute)
	p.t.Cleanup(cancel)
	request, err := http.NewRequestWithContext(ctx, method, p.url, strings.NewReader(body))
	check.OK(p.t, err)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("A2A-Version", "1.0")
	if p.token != "" {
		request.Header.Set("Authorization", "Bearer "+p.token)
	}
	for i := 0; i < len(headers); i += 2 {
		if request.Header.Del(headers[i]); headers[i+1] != "" {
			request.Header.Set(headers[i], headers[i+1])
		}
	}
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	check.OK(p.t, err)
	p.t.Cleanup(func() { response.Body.Close() })
	return reply{p.t, response.StatusCode, response.Header, bufio.NewReader(response.Body), cancel}
}

func rpc(method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":7,"method":%q,"params":%s}`, method, params)
}

func (p peer) call(method, params string) reply {
	p.t.Helper()
	return p.do(http.MethodPost, rpc(method, params))
}

func (p peer) onTask(method, id string) reply {
	p.t.Helper()
	return p.call(method, fmt.Sprintf(`{"id":%q}`, id))
}

// submit sends a message without waiting, and returns its task.
func (p peer) submit(messageID string, members ...string) gjson.Result {
	p.t.Helper()
	return p.call("SendMessage", send(messageID, append(members, noWait)...)).result().Get("task")
}

const noWait = `"configuration":{"returnImmediately":true}`

// send returns the params of a text message, with further members.
func send(messageID string, members ...string) string {
	message := fmt.Sprintf(`"message":{"messageId":%q,"role":"ROLE_USER","parts":[{"text":"hello"}]}`, messageID)
	return "{" + strings.Join(append(members, message), ",") + "}"
}

// json returns the rest of a reply that must be plain JSON.
func (r reply) json() gjson.Result {
	r.t.Helper()
	body, err := io.ReadAll(r.body)
	check.OK(r.t, err)
	if r.header.Get("Content-Type") != "application/json" || !json.Valid(body) {
		r.t.Fatalf("reply is %s: %s", r.header.Get("Content-Type"), body)
	}
	return gjson.ParseBytes(body)
}

func (r reply) result() gjson.Result {
	r.t.Helper()
	body := r.json()
	if r.status != http.StatusOK || !body.Get("result").Exists() || body.Get("id").Raw != "7" {
		r.t.Fatalf("reply is %d %s, want a result", r.status, body.Raw)
	}
	return body.Get("result")
}

// refused checks that the reply is an error whose message mentions a text.
func (r reply) refused(status, code int, mention string) gjson.Result {
	r.t.Helper()
	body := r.json()
	failure := body.Get("error")
	if r.status != status || failure.Get("code").Int() != int64(code) || body.Get("result").Exists() ||
		!strings.Contains(failure.Get("message").Str, mention) {
		r.t.Fatalf("reply is %d %s, want %d with error %d about %q", r.status, body.Raw, status, code, mention)
	}
	return failure
}

// frame is one server-sent event.
type frame struct {
	id   string
	data gjson.Result
}

func (r reply) next() (f frame, ok bool) {
	r.t.Helper()
	check.Is(r.t, r.header.Get("Content-Type"), "text/event-stream")
	check.Is(r.t, r.header.Get("X-Accel-Buffering"), "no")
	for {
		line, err := r.body.ReadString('\n')
		if err == io.EOF && line == "" {
			return f, false
		}
		check.OK(r.t, err)
		switch name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ": "); name {
		case "id":
			f.id = value
		case "data":
			if f.data = gjson.Parse(value); !json.Valid([]byte(value)) || f.data.Get("id").Raw != "7" {
				r.t.Fatalf("frame is not a reply to the call: %s", value)
			}
			return f, true
		}
	}
}

// String gives the frame in the short form that expect takes.
func (f frame) String() string {
	state := func(status gjson.Result) string {
		return strings.TrimSpace(strings.TrimPrefix(status.Get("state").Str, "TASK_STATE_") + " " + status.Get("message.parts.0.text").Str)
	}
	result := f.data.Get("result")
	switch update := result.Get("artifactUpdate"); {
	case result.Get("task").Exists():
		return "task " + state(result.Get("task.status"))
	case result.Get("statusUpdate").Exists():
		return state(result.Get("statusUpdate.status"))
	case update.Exists():
		verb := " = "
		if update.Get("append").Bool() {
			verb = " += "
		}
		part := update.Get("artifact.parts.0")
		s := update.Get("artifact.name").Str + verb + part.Get("text").Raw + part.Get("data").Raw
		if update.Get("lastChunk").Bool() {
			s += " last"
		}
		return s
	default:
		return "error " + f.data.Get("error.code").Raw
	}
}

const end = "end of stream"

// expect reads as many frames as it is given short forms.
func (r reply) expect(want ...string) []frame {
	r.t.Helper()
	var frames []frame
	for i := range want {
		got := end
		if f, ok := r.next(); ok {
			got, frames = f.String(), append(frames, f)
		}
		if got != want[i] {
			r.t.Fatalf("frame %d is\n\t%s\nwant\n\t%s", i, got, want[i])
		}
	}
	return frames
}

func text(s string) agora.Event { return agora.Event{Type: agora.EventText, Text: s} }

func (f *fixture) dispatches() []agora.Dispatch {
	f.t.Helper()
	list, err := f.store.Admin().DispatchList(f.t.Context(), agora.DispatchListParams{})
	check.OK(f.t, err)
	return list.Dispatches
}
