package a2a_test

import (
	"bytes"
	"context"
	"errors"
	"iter"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"

	"github.com/agora/agora/a2a"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/httpx"
	"github.com/agora/agora/pkg/server"
	"github.com/agora/agora/pkg/testkit/check"
)

// watchers are a stream and a blocking call that wait for the same task.
type watchers struct {
	id               string
	stream, blocking reply
}

func (p peer) watch() watchers {
	p.t.Helper()
	w := watchers{stream: p.call("SendStreamingMessage", send("m1"))}
	w.id = w.stream.expect("task SUBMITTED")[0].data.Get("result.task.id").Str
	w.blocking = p.call("SendMessage", send("m1"))
	first, err := w.blocking.body.ReadByte()
	check.OK(p.t, err)
	check.Is(p.t, first, '\n')
	return w
}

// cutShort checks that both end with an error that names the task.
func (w watchers) cutShort(t *testing.T, code int, mention string) {
	t.Helper()
	failure := w.blocking.refused(200, code, mention)
	check.Is(t, failure.Get("data.0.metadata.taskId").Str, w.id)
	last := w.stream.expect("error "+failure.Get("code").Raw, end)[0]
	check.Is(t, last.data.Get("error.data.0.metadata.taskId").Str, w.id)
}

func TestWaitsRideOutAnOutage(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		w := f.watch()
		d := f.worker.Claim()
		f.worker.Report(d, text("before"))
		w.stream.expect("WORKING", `StreamText = "before"`)

		f.store.Stop()
		r := f.onTask("GetTask", w.id)
		r.refused(503, -32000, "")
		check.Is(t, r.header.Get("Retry-After"), "1")
		f.store.Start()

		f.worker.Report(d, text(" after"))
		f.worker.Complete(d, "before after")
		w.stream.expect(`StreamText += " after"`, `Result = "before after" last`, "COMPLETED", end)
		check.Is(t, w.blocking.result().Get("task.artifacts.0.parts.0.text").Str, "before after")
	})
}

func TestWaitsEndWhenTheTokenIsRevoked(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		issued, err := f.store.Admin().CredentialIssue(t.Context(), agora.CredentialIssueParams{Client: "alpha"})
		check.OK(t, err)
		w := f.as(issued.Token).watch()
		_, err = f.store.Admin().CredentialRevoke(t.Context(), agora.CredentialParams{ID: issued.Credential.ID})
		check.OK(t, err)
		w.cutShort(t, -31401, "token")
		check.Is(t, f.onTask("GetTask", w.id).result().Get("status.state").Str, "TASK_STATE_SUBMITTED")
	})
}

func TestWaitsEndWhenTheServerShutsDown(t *testing.T) {
	t.Parallel()
	const token = "a-token-for-this-test-and-no-other"
	ctx, shutDown := context.WithCancel(t.Context())
	defer shutDown()
	s, err := server.Open(ctx, config.Server{DB: filepath.Join(t.TempDir(), "store.db"), Listen: "127.0.0.1:0", AdminToken: token}, testLogger(t))
	check.OK(t, err)
	s.Handle("/", a2a.NewHandler(func(r *http.Request) (a2a.Store, error) { return s.Authenticate(r) }, nil))
	served := make(chan error, 1)
	go func() { served <- s.Serve(ctx) }()
	_, err = s.As(agora.Admin()).NodeHeartbeat(ctx, agora.NodeHeartbeatParams{NodeID: "box", Profile: agora.Profile{
		Protocol: agora.NodeProtocol, HostFramework: agora.HostFramework, RuntimeProvider: agora.RuntimeProvider,
		InstanceID: "i", PluginVersion: "1", Agents: []agora.Agent{{AgentRef: "coder"}}, Capacity: agora.Capacity{MaxConcurrent: 1},
	}})
	check.OK(t, err)

	w := peer{t: t, url: s.URL(), token: token}.watch()
	shutDown()
	w.cutShort(t, -32000, "shutting down")
	check.OK(t, <-served)
}

// scripted is a store with one dispatch, for what a real one cannot be made to
// do on cue, and for tests on a fake clock.
type scripted struct {
	a2a.Store
	failures []error // of the first calls
	runFor   time.Duration
	batches  [][]agora.Event // one a second

	calls    int
	dispatch agora.Dispatch
}

func (s *scripted) DispatchCreate(ctx context.Context, p agora.DispatchCreateParams) (agora.Dispatch, error) {
	s.dispatch = agora.Dispatch{ID: "dispatch-1", Request: p.Request, Outcome: agora.Outcome{Status: agora.Pending}}
	return s.DispatchGet(ctx, agora.DispatchGetParams{WaitMS: p.WaitMS})
}

func (s *scripted) DispatchGet(_ context.Context, p agora.DispatchGetParams) (agora.Dispatch, error) {
	if s.calls++; s.calls <= len(s.failures) {
		return agora.Dispatch{}, s.failures[s.calls-1]
	}
	held := min(agora.Wait(p.WaitMS), s.runFor)
	time.Sleep(held)
	if s.runFor -= held; s.runFor == 0 {
		s.dispatch.Status = agora.Completed
	}
	return s.dispatch, nil
}

func (s *scripted) DispatchFollow(context.Context, agora.DispatchFollowParams) iter.Seq2[[]agora.Event, error] {
	return func(yield func([]agora.Event, error) bool) {
		seq := int64(0)
		for _, batch := range s.batches {
			time.Sleep(time.Second)
			for i := range batch {
				seq++
				batch[i].Seq = seq
			}
			if !yield(batch, nil) {
				return
			}
		}
	}
}

// recording is what a caller and the operator saw of one call.
type recording struct {
	*httptest.ResponseRecorder
	log            bytes.Buffer
	flushes        int
	lastSent       time.Time
	longestSilence time.Duration
}

func (r *recording) Flush() { r.flushes++ }

func (r *recording) Write(data []byte) (int, error) {
	if len(data) > 0 {
		r.longestSilence, r.lastSent = max(r.longestSilence, time.Since(r.lastSent)), time.Now()
	}
	return r.ResponseRecorder.Write(data)
}

func (r *recording) get(path string) gjson.Result { return gjson.GetBytes(r.Body.Bytes(), path) }

// record makes one call on a fake clock.
func record(t *testing.T, store *scripted, method string) *recording {
	r := &recording{ResponseRecorder: httptest.NewRecorder()}
	synctest.Test(t, func(*testing.T) {
		request := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(rpc(method, send("m1"))))
		request.Header.Set("Content-Type", "application/json")
		connect := func(*http.Request) (a2a.Store, error) { return store, nil }
		r.lastSent = time.Now()
		a2a.NewHandler(connect, &a2a.Options{Logger: slog.New(slog.NewTextHandler(&r.log, nil))}).ServeHTTP(r, request)
	})
	return r
}

func TestQuickWorkCostsOneStoreCall(t *testing.T) {
	store := &scripted{runFor: 500 * time.Millisecond}
	r := record(t, store, "SendMessage")
	check.Is(t, r.get("result.task.status.state").Str, "TASK_STATE_COMPLETED")
	check.Is(t, store.calls, 1)
	check.Is(t, r.flushes, 0)
}

func TestLongBlockingCallIsNeverSilent(t *testing.T) {
	r := record(t, &scripted{runFor: time.Hour}, "SendMessage")
	check.Is(t, r.get("result.task.status.state").Str, "TASK_STATE_COMPLETED")
	check.Is(t, r.longestSilence, httpx.KeepAlive)
	check.Is(t, r.flushes, strings.Count(r.Body.String(), "\n"))
}

func TestStreamFlushesOncePerBatch(t *testing.T) {
	r := record(t, &scripted{batches: [][]agora.Event{{text("a"), text("b"), text("c")}, {text("d"), text("e")}}}, "SendStreamingMessage")
	check.Is(t, strings.Count(r.Body.String(), "data: "), 6)
	check.Is(t, r.flushes, 3)
}

func TestUnknownEventsDoNotPutOffTheKeepAlive(t *testing.T) {
	store := &scripted{}
	for range 25 {
		store.batches = append(store.batches, []agora.Event{{Type: "from_a_later_version"}})
	}
	r := record(t, store, "SendStreamingMessage")
	check.Is(t, strings.Count(r.Body.String(), "data: "), 1)
	check.Is(t, strings.Count(r.Body.String(), ": keep-alive\n"), 2)
}

func TestBlockingSendOutlastsOnlyAShortOutageBeforeItIsAccepted(t *testing.T) {
	down := func(calls int) *scripted {
		s := &scripted{}
		for range calls {
			s.failures = append(s.failures, agora.Errorf(agora.ErrUnavailable, "the store is down"))
		}
		return s
	}
	check.Is(t, record(t, down(5), "SendMessage").get("result.task.status.state").Str, "TASK_STATE_COMPLETED")
	check.Is(t, record(t, down(1000), "SendMessage").Code, http.StatusServiceUnavailable)
}

func TestInternalErrorsAreLoggedAndHidden(t *testing.T) {
	r := record(t, &scripted{failures: []error{errors.New("open /srv/store.db")}}, "SendMessage")
	check.Is(t, r.get("error.code").Int(), -32603)
	check.Is(t, strings.Contains(r.Body.String(), "/srv"), false)
	check.Is(t, strings.Count(r.log.String(), "/srv/store.db"), 1)
}

func TestARemoteStoresAddressIsLoggedAndHidden(t *testing.T) {
	const address = "https://store.internal"
	r := record(t, &scripted{failures: []error{agora.Errorf(agora.ErrUnavailable, "cannot reach the server at %s", address)}}, "SendStreamingMessage")
	check.Is(t, r.get("error.message").Str, "the store cannot be reached; try again")
	check.Contains(t, r.log.String(), address)
}
