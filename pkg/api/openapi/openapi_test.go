package openapi_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/api/route"
	"github.com/agora/agora/pkg/client"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

var details = agora.Object(`{"any":["thing"]}`)

func TestEveryRouteKeepsToTheDocument(t *testing.T) {
	s := testkit.StartStore(t, func(s *config.Server) { s.MaxPending = 3 })
	document := newChecker(t, s.Server.Handler())
	web := &http.Client{Transport: document}
	connect := func(token string) agora.Service {
		return check.Must(client.New(s.URL, token, &client.Options{HTTPClient: web}))
	}
	admin := connect(s.AdminToken)

	register(t, admin)
	setup := agora.SetupParams{Code: check.Must(s.Server.SetupCode(t.Context())), Login: testkit.Login(agora.RoleAdmin), Bind: true}
	first, err := web.Post(s.URL+route.Setup.Path, route.JSON, strings.NewReader(string(agora.ObjectOf(setup))))
	if err != nil || first.Body.Close() != nil {
		t.Fatal(err)
	}
	human := testkit.SignIn(t, s.URL, agora.RoleAdmin)
	human.HTTP.Transport = document
	done := work(t, admin, human.At(s.URL))
	deliver(t, admin)
	mergeWork(t, admin, human.At(s.URL))
	governOperations(t, admin, human.At(s.URL))
	governTask(t, admin, human.At(s.URL))
	coordinate(t, admin)
	manageTokens(t, admin)
	keepRecords(t, admin)
	moveTasks(t, admin, human, s.URL)
	refuse(t, admin, connect)
	expect := func(method, path, body string, status int) {
		r := check.Must(http.NewRequestWithContext(t.Context(), method, s.URL+path, strings.NewReader(body)))
		r.Header.Set("Authorization", "Bearer "+s.AdminToken)
		answer, err := web.Do(r)
		if err != nil || answer.Body.Close() != nil || answer.StatusCode != status {
			t.Errorf("%s %s = %+v, %v; want %d", method, path, answer, err, status)
		}
	}
	for path, status := range map[string]int{
		"/ready": 200, "/metrics": 200, "/api/openapi.json": 200,
		"/api/runtime-nodes/n/dispatches":                                                    200,
		"/api/runtime-dispatches/" + done.ID + "/events?after=1":                             200,
		"/api/runtime-dispatches/" + done.ID + "/events?after=" + fmt.Sprint(done.LastEvent): 204,
	} {
		expect(http.MethodGet, path, "", status)
	}
	for body, status := range map[string]int{"{": 400, strings.Repeat(" ", agora.MaxBodyBytes+1): 413} {
		expect(http.MethodPost, "/api/runtime-dispatches", body, status)
	}
	expect(http.MethodPost, route.SignIn.Path, `{"username":"admin","password":"wrong"}`, 401)
	expect(http.MethodPost, route.SignIn.Path, `{"username":"admin","password":"`+testkit.Password+`","bind":true,"device":"d"}`, 200)
	expect(http.MethodGet, route.SignInState.Path, "", 200)
	expect(http.MethodPost, route.SignOut.Path, "", 200)
	check.Must(admin.ContextReset(t.Context(), agora.ContextResetParams{ContextID: "c"}))
	check.Must(admin.ScorecardList(t.Context(), agora.ScorecardListParams{TaskType: "general"}))
	check.Must(admin.DispatchLog(t.Context(), agora.DispatchLogParams{DispatchFollowParams: agora.DispatchFollowParams{ID: done.ID, After: 1}, Limit: 100}))
	check.Must(admin.Changes(t.Context(), agora.ChangesParams{After: "old", WaitMS: 1, DispatchID: done.ID, Event: 1}))
	check.Must(admin.Overview(t.Context(), agora.OverviewParams{StepMinutes: 1}))
	check.Must(admin.Stats(t.Context(), agora.None{}))
	check.Must(admin.AuditList(t.Context(), agora.Page{Limit: 2}))
	check.Must(admin.Prune(t.Context(), agora.PruneParams{OlderThanSeconds: 60, DryRun: true}))
	check.Must(admin.NodeRemove(t.Context(), agora.NodeRemoveParams{NodeID: "n"}))

	for _, spec := range route.All() {
		if !document.succeeded[spec.Name] {
			t.Errorf("%s was never called with success", spec.Name)
		}
	}
}

func register(t *testing.T, s agora.Service) {
	ctx, beat := t.Context(), testkit.Heartbeat("n", "a")
	check.Must(s.Health(ctx, agora.None{}))
	check.Must(s.Whoami(ctx, agora.None{}))
	check.Must(s.Handshake(ctx, agora.HandshakeParams{Protocol: "other"}))
	beat.InstanceID, beat.Boot, beat.LeaseSeconds, beat.Workspaces, beat.Metadata = "i", 1, 600, []string{"app"}, details
	beat.Agents[0].Model, beat.Agents[0].Roles = "m", []string{"coder"}
	beat.Bots = []agora.Bot{{Provider: "discord", BotRef: "b"}}
	check.Must(s.NodeHeartbeat(ctx, beat))
	check.Must(s.NodeGet(ctx, agora.NodeParams{NodeID: "n"}))
	check.Must(s.NodeList(ctx, agora.Page{Limit: 1}))
	check.Must(s.TargetList(ctx, agora.Page{}))
}

// work takes one dispatch to its end, and returns it.
func work(t *testing.T, s, human agora.Service) agora.Dispatch {
	ctx := t.Context()
	d := check.Must(s.DispatchCreate(ctx, agora.DispatchCreateParams{WaitMS: 1, Request: agora.Request{Prompt: "p", MaxAttempts: 2, Metadata: details}}))
	check.Must(s.DispatchGet(ctx, agora.DispatchGetParams{ID: d.ID, WaitMS: 1}))
	claim := agora.DispatchClaimParams{NodeID: "n", InstanceID: "i", LeaseSeconds: 600, WaitMS: 1, Max: 2, Holding: []string{"x"}}
	fence := check.Must(s.DispatchClaim(ctx, claim)).Dispatches[0].Fence()
	check.Must(s.DispatchRenew(ctx, agora.DispatchRenewParams{Fence: fence, LeaseSeconds: 600, WaitMS: 1, Brief: true}))
	note := agora.ProgressNote{Phase: "build", Percent: new(50.0), Details: details}
	check.Must(s.ProgressAdd(ctx, agora.ProgressAddParams{Fence: fence, Sequence: 1, ProgressNote: note}))
	check.Must(s.DispatchReport(ctx, agora.DispatchReportParams{Fence: fence, Report: agora.Report{Events: []agora.Event{{Type: agora.EventProgress, Progress: &note}}}}))
	ask(t, s, human, fence)
	outcome := testkit.Answer("answer")
	outcome.ResultEnvelope.Evidence = []agora.Evidence{{ID: "e", Kind: "file", LineStart: 1}}
	outcome.ResultEnvelope.Claims = []agora.Claim{{ID: "c", Statement: "s", EvidenceIDs: []string{"e"}, Confidence: new(0.5)}}
	outcome.ResultEnvelope.Usage, outcome.ResultEnvelope.Environment = &agora.Usage{CostUSD: new(0.1)}, &agora.Environment{Model: "m"}
	done := check.Must(s.DispatchComplete(ctx, agora.DispatchCompleteParams{
		Fence: fence, Outcome: outcome, DeliveryPayload: details,
		Report: agora.Report{Offset: 1, Events: []agora.Event{{Type: agora.EventToolResult, Tool: "t", CallID: "1", Text: "x", IsError: true, Turn: 1}}},
	}))
	check.Must(s.DispatchSearch(ctx, agora.DispatchSearchParams{Status: agora.Claimed, UpdatedSinceMS: 1}))
	check.Must(s.ProgressList(ctx, agora.ProgressListParams{ID: d.ID}))

	other := check.Must(s.DispatchCreate(ctx, agora.DispatchCreateParams{NodeID: "n", Request: agora.Request{RuntimeTargetRef: "dsh:n:a", Prompt: "p", IdempotencyKey: "k"}}))
	check.Must(s.DispatchClaim(ctx, agora.DispatchClaimParams{NodeID: "n", InstanceID: "i"}))
	check.Must(s.DispatchCancel(ctx, agora.DispatchCancelParams{ID: other.ID, Reason: "r"}))
	check.Must(s.DispatchCancel(ctx, agora.DispatchCancelParams{ID: other.ID}))
	waiting := check.Must(s.DispatchRetry(ctx, agora.IDParams{ID: other.ID})) // never ends, so nothing is pushed
	push := agora.Push{ID: "p", PushReceiver: agora.PushReceiver{URL: "https://receiver.invalid", Authorization: "Bearer b", Token: "t"}}
	check.Must(s.PushCheck(ctx, agora.PushCheckParams{Push: push}))
	check.Must(s.PushSet(ctx, agora.PushSetParams{DispatchID: waiting.ID, Push: push, Bodies: agora.PushBodies{Completed: details, Failed: details, Cancelled: details}}))
	check.Must(s.PushList(ctx, agora.IDParams{ID: waiting.ID}))
	check.Must(s.PushDelete(ctx, agora.PushDeleteParams{DispatchID: waiting.ID, ID: push.ID}))
	page := check.Must(s.DispatchList(ctx, agora.DispatchListParams{Brief: true, Page: agora.Page{Limit: 1}}))
	check.Must(s.DispatchList(ctx, agora.DispatchListParams{NodeID: "n", Status: agora.Completed, IDPrefix: d.ID, Page: agora.Page{Cursor: string(page.NextCursor)}}))
	return done
}

func ask(t *testing.T, s, human agora.Service, fence agora.Fence) {
	ctx := t.Context()
	questions := []agora.Question{{ID: "q", Text: "Which?", Options: []string{"a", "b"}, MultiSelect: true}}
	check.Must(s.AskOpen(ctx, agora.AskOpenParams{Fence: fence, AskID: "ask-1", Inquiry: agora.Inquiry{Questions: questions}, TimeoutSeconds: 60, WaitMS: 1}))
	check.Must(s.AskOpen(ctx, agora.AskOpenParams{Fence: fence, AskID: "ask-2", Inquiry: agora.Inquiry{Call: &agora.ToolCall{Tool: "t", Input: "{}"}}, Policy: agora.PolicyHuman}))
	check.Must(s.DispatchReply(ctx, agora.DispatchReplyParams{ID: fence.ID, Answers: []agora.Answer{{ID: "q", Selected: []string{"a"}}}, IdempotencyKey: "r"}))
	check.Must(human.AskDecide(ctx, agora.AskDecideParams{ID: "ask-2", Verdict: agora.Deny, Comment: "c"}))
	check.Must(s.AskGet(ctx, agora.IDParams{ID: "ask-1"}))
	check.Must(s.AskList(ctx, agora.AskListParams{RunID: "r", Decided: true}))
	check.Must(s.AskList(ctx, agora.AskListParams{DispatchID: fence.ID, Kind: agora.AskPermission, Status: agora.AskDenied}))
}

func deliver(t *testing.T, s agora.Service) {
	ctx, claim := t.Context(), agora.DeliveryClaimParams{NodeID: "n", InstanceID: "i", LeaseSeconds: 600}
	fence := check.Must(s.DeliveryClaim(ctx, claim)).Delivery.Fence()
	check.Must(s.DeliveryClaim(ctx, claim))
	check.Must(s.DeliveryComplete(ctx, agora.DeliveryCompleteParams{Fence: fence, Status: agora.DeliveryFailed, Error: "e", Receipt: details}))
	check.Must(s.DeliveryList(ctx, agora.DeliveryListParams{Status: agora.DeliveryFailed}))
	check.Must(s.DeliveryRetry(ctx, agora.IDParams{ID: fence.ID}))
	fence = check.Must(s.DeliveryClaim(ctx, claim)).Delivery.Fence()
	check.Must(s.DeliveryComplete(ctx, agora.DeliveryCompleteParams{Fence: fence, Status: agora.DeliveryRetry, Error: "e", RetryDelaySeconds: 5}))
}

func manageTokens(t *testing.T, s agora.Service) {
	for _, p := range []agora.CredentialIssueParams{
		{NodeID: "n", Scopes: []agora.Scope{agora.ScopeDelivery}, Label: "l"},
		{Client: "c", Targets: []string{"dsh:n:a"}, ExpiresInSeconds: 600},
	} {
		first := agora.CredentialParams{NodeID: p.NodeID, ID: check.Must(s.CredentialIssue(t.Context(), p)).Credential.ID}
		check.Must(s.CredentialRotate(t.Context(), agora.CredentialRotateParams{CredentialParams: first, OverlapSeconds: new(5)}))
		check.Must(s.CredentialList(t.Context(), agora.CredentialListParams{NodeID: p.NodeID}))
		check.Must(s.CredentialRevoke(t.Context(), first))
	}
}

func refuse(t *testing.T, admin agora.Service, connect func(token string) agora.Service) {
	send := func(s agora.Service, r agora.Request) error {
		_, err := s.DispatchCreate(t.Context(), agora.DispatchCreateParams{Request: r})
		return err
	}
	good := agora.Request{Prompt: "p"}
	for _, c := range []struct{ got, want error }{
		{send(connect(""), good), agora.ErrNoToken},
		{send(connect("unknown"), good), agora.ErrBadToken},
		{send(admin, agora.Request{Prompt: "p", RuntimeTargetRef: "dsh:none:a"}), agora.ErrNotFound},
		{send(admin, agora.Request{Prompt: "another", IdempotencyKey: "k"}), agora.ErrConflict},
		{errors.Join(send(admin, good), send(admin, good), send(admin, good)), agora.ErrOverloaded},
	} {
		if !errors.Is(c.got, c.want) {
			t.Errorf("got %v, want %v", c.got, c.want)
		}
	}
}

func TestRequestsOfWorker06KeepToTheDocument(t *testing.T) {
	document, mux, checked := newChecker(t, testkit.StartStore(t).Server.Handler()), http.NewServeMux(), 0
	for _, spec := range route.All() {
		mux.HandleFunc(spec.Pattern(), func(_ http.ResponseWriter, r *http.Request) {
			checked++
			document.checkBody(spec, operationOf(spec), r, check.Must(io.ReadAll(r.Body)))
		})
	}
	for _, step := range check.Must(txtar.ParseFile("../testdata/worker-0.6.txtar")).Files {
		words := strings.Fields(step.Name) // caller, method, path
		if body, answer, _ := strings.Cut(string(step.Data), "\n"); strings.HasPrefix(answer, "2") {
			mux.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(words[1], words[2], strings.NewReader(body)))
		}
	}
	if checked == 0 {
		t.Error("the transcript has no request")
	}
}

func TestOperationsNameTheirScopes(t *testing.T) {
	document := newChecker(t, testkit.StartStore(t).Server.Handler())
	for operation, want := range map[string]string{
		"~1api~1asks~1{id}~1decide/post":              "[map[session:[]]]",
		"~1ready/get":                                 "[]",
		"~1api~1whoami/get":                           "[map[token:[]]]",
		"~1api~1prune/post":                           "[map[token:[admin]]]",
		"~1api~1runtime-nodes~1{node}~1heartbeat/put": "[map[token:[heartbeat]] map[token:[admin]]]",
	} {
		if got := fmt.Sprint(document.at("/paths/" + operation)["security"]); got != want {
			t.Errorf("%s has security %s, want %s", operation, got, want)
		}
	}
	var names []string
	for _, spec := range route.All() {
		if spec.Name == "" || slices.Contains(names, spec.Name) {
			t.Errorf("%s needs a name of its own", spec.Pattern())
		}
		names = append(names, spec.Name)
	}
}
