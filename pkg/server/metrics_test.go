package server_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/postgres"
)

func get(s *testkit.Store, url, token string) *httptest.ResponseRecorder {
	r, w := httptest.NewRequest(http.MethodGet, url, nil), httptest.NewRecorder()
	r.Header.Set("Authorization", "Bearer "+token)
	s.Server.Handler().ServeHTTP(w, r)
	return w
}

type scraped struct {
	t      *testing.T
	text   string
	series map[string]float64
}

func scrape(t *testing.T, s *testkit.Store, token string) scraped {
	t.Helper()
	answer := get(s, "http://localhost/metrics", token)
	got := scraped{t, answer.Body.String(), map[string]float64{}}
	if problems, err := promlint.New(answer.Body).Lint(); answer.Code != http.StatusOK || err != nil || len(problems) > 0 {
		t.Fatalf("scrape = %d, %v, %v:\n%s", answer.Code, err, problems, got.text)
	}
	for line := range strings.Lines(got.text) {
		if space := strings.LastIndexByte(line, ' '); line[0] != '#' {
			got.series[line[:space]], _ = strconv.ParseFloat(strings.TrimSpace(line[space:]), 64)
		}
	}
	return got
}

func (s scraped) expect(want map[string]float64) {
	s.t.Helper()
	for name, value := range want {
		if got, present := s.series[name]; !present || got != value {
			s.t.Errorf("%s = %v (present: %t), want %v", name, got, present, value)
		}
	}
}

func TestMetricsFollowTheWork(t *testing.T) {
	s, ctx := testkit.StartStore(t), t.Context()
	w, caller := s.Worker("private-node", "private-agent"), s.Client("private-caller")
	send := func() agora.Dispatch {
		return check.Must(caller.DispatchCreate(ctx, agora.DispatchCreateParams{Request: agora.Request{Prompt: "private prompt"}}))
	}
	completeWithDelivery := func() {
		send()
		check.Must(w.Service.DispatchComplete(ctx, agora.DispatchCompleteParams{
			Fence: w.Claim().Fence(), Outcome: testkit.Answer("private answer"), DeliveryPayload: agora.Object(`{}`),
		}))
	}
	claimDelivery := func() agora.Fence {
		return check.Must(w.Service.DeliveryClaim(ctx, agora.DeliveryClaimParams{NodeID: w.Beat.NodeID, InstanceID: w.Beat.InstanceID})).Delivery.Fence()
	}
	for range 3 {
		completeWithDelivery()
	}
	check.Must(w.Service.DeliveryComplete(ctx, agora.DeliveryCompleteParams{Fence: claimDelivery(), Status: agora.DeliveryFailed, Error: "private error"}))
	claimDelivery()
	for range 2 {
		check.Must(caller.DispatchCancel(ctx, agora.DispatchCancelParams{ID: send().ID}))
	}
	send()
	w.Fail(w.Claim(), "private reason")
	send()
	w.Claim()
	send()
	send()
	s.Worker("private-stale", "other")
	s.Advance(1000 * time.Second) // the dispatch's and the delivery's leases run out
	w.Heartbeat()
	w.Claim()
	w.Claim()

	dial(t, s).expect(t, 200, "", "GET /api/health", nil)
	got := scrape(t, s, s.ClientToken("prometheus"))
	got.expect(map[string]float64{
		`agora_store_up`:                                      1,
		`agora_open_connections`:                              1,
		`agora_dispatches{status="pending"}`:                  1,
		`agora_dispatches{status="claimed"}`:                  2,
		`agora_dispatches_finished_total{status="completed"}`: 3,
		`agora_dispatches_finished_total{status="cancelled"}`: 2,
		`agora_dispatches_finished_total{status="failed"}`:    1,
		`agora_claim_latency_seconds_bucket{le="900"}`:        6, // a requeued dispatch waits afresh
		`agora_claim_latency_seconds_bucket{le="3600"}`:       7,
		`agora_leases_expired_total{kind="dispatch"}`:         1,
		`agora_leases_expired_total{kind="delivery"}`:         1,
		`agora_deliveries{status="pending"}`:                  2,
		`agora_deliveries{status="claimed"}`:                  0,
		`agora_deliveries{status="failed"}`:                   1,
		`agora_nodes{presence="online"}`:                      1,
		`agora_nodes{presence="stale"}`:                       1,
		`agora_requests_shed_total{limit="streams"}`:          0,
	})
	for _, name := range []string{"agora_oldest_pending_dispatch_age_seconds", "agora_oldest_pending_delivery_age_seconds"} {
		if age := got.series[name]; age < 1000 || age > 1300 {
			t.Errorf("%s = %v, want about 1000", name, age)
		}
	}
	if got.series["go_goroutines"] == 0 || got.series["process_start_time_seconds"] == 0 || strings.Contains(got.text, "private") {
		t.Errorf("the scrape lacks the runtime's metrics, or names something:\n%s", got.text)
	}
	manual := string(check.Must(os.ReadFile("../../docs/monitoring.md")))
	for _, name := range regexp.MustCompile(`# TYPE (agora_\w+)`).FindAllStringSubmatch(got.text, -1) {
		if !strings.Contains(manual, "| `"+name[1]+"` |") {
			t.Errorf("docs/monitoring.md has no row for %s", name[1])
		}
	}
}

func TestReadinessAndMetricsThroughAnOutage(t *testing.T) {
	cluster, database := postgres.Own(t)
	s := testkit.StartStore(t, func(s *config.Server) { s.DB = database })
	regular, newcomer := s.ClientToken("prometheus"), s.ClientToken("newcomer")
	ready := func() *httptest.ResponseRecorder { return get(s, "http://a-balancer.example/ready", "") }
	if got := ready(); got.Code != http.StatusOK || got.Body.String() != `{"status":"ready"}` {
		t.Fatalf("/ready = %d %s", got.Code, got.Body)
	}
	scrape(t, s, regular).expect(map[string]float64{"agora_store_up": 1, "agora_oldest_pending_dispatch_age_seconds": 0})

	cluster.Crash()
	check.Eventually(t, "/ready fails", func() bool { return ready().Code == http.StatusServiceUnavailable })
	const notReady = `{"code":"unavailable","message":"the server cannot use its database; its log has the cause"}`
	if got := ready(); got.Body.String() != notReady || got.Header().Get("Retry-After") == "" {
		t.Errorf("/ready = %v %s", got.Header(), got.Body)
	}
	check.Eventually(t, "the queue's gauges are left out", func() bool { return !strings.Contains(scrape(t, s, regular).text, "agora_nodes") })
	for _, token := range []string{regular, s.AdminToken} {
		scrape(t, s, token).expect(map[string]float64{"agora_store_up": 0, "agora_claim_latency_seconds_count": 0})
	}
	unchecked := scrape(t, s, newcomer)
	if unchecked.expect(map[string]float64{"agora_store_up": 0}); len(unchecked.series) != 1 {
		t.Errorf("a token that could not be checked got:\n%s", unchecked.text)
	}
	if got := get(s, "http://localhost/metrics", ""); got.Code != http.StatusUnauthorized {
		t.Errorf("a scrape with no token = %d", got.Code)
	}

	check.OK(t, cluster.Start())
	check.Eventually(t, "/ready passes", func() bool { return ready().Code == http.StatusOK })
	check.Eventually(t, "the store is up", func() bool { return scrape(t, s, newcomer).series["agora_store_up"] == 1 })
}
