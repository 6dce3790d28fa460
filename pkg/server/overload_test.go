package server_test

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

// wire is one connection to the server's own port.
type wire struct {
	net.Conn
	in *bufio.Reader
}

func dial(t *testing.T, s *testkit.Store) wire {
	t.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(s.Server.URL(), "http://"))
	check.OK(t, err)
	t.Cleanup(func() { conn.Close() })
	return wire{conn, bufio.NewReader(conn)}
}

// expect sends a request, and leaves the answer's body unread.
func (w wire) expect(t *testing.T, status int, token, request string, body any) {
	t.Helper()
	payload := agora.ObjectOf(body)
	fmt.Fprintf(w, "%s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s", request, token, len(payload), payload)
	response, err := http.ReadResponse(w.in, nil) //nolint:bodyclose // the connection is closed instead
	check.OK(t, err)
	if shed := status == 429 || status == 503; response.StatusCode != status || shed != (response.Header.Get("Retry-After") != "") {
		t.Fatalf("%s = %s with %v, want %d", request, response.Status, response.Header, status)
	}
}

func TestOverloadShedsAllButLeasesAndResults(t *testing.T) {
	for status, limit := range map[int]func(*config.Server){
		http.StatusTooManyRequests:    func(s *config.Server) { s.MaxStreams = 2 },
		http.StatusServiceUnavailable: func(s *config.Server) { s.MaxConnections = 2 },
	} {
		t.Run(http.StatusText(status), func(t *testing.T) {
			s := testkit.StartStore(t, limit)
			w := s.Worker("n")
			check.OK(t, check.Err(s.Admin().DispatchCreate(t.Context(), agora.DispatchCreateParams{Request: agora.Request{Prompt: "p"}})))
			d := w.Claim()
			feed := "GET /api/runtime-dispatches/" + d.ID + "/events"
			for range 2 {
				dial(t, s).expect(t, 200, s.AdminToken, feed, nil)
			}
			dial(t, s).expect(t, status, s.AdminToken, feed, nil)
			dial(t, s).expect(t, status, s.AdminToken, "POST /api/runtime-dispatches", agora.Request{Prompt: "p"})
			dial(t, s).expect(t, 200, s.AdminToken, "GET /ready", nil)
			dial(t, s).expect(t, 200, s.AdminToken, "GET /api/health", nil)
			other, limit := s.ClientToken("other"), "connections"
			dial(t, s).expect(t, 200, other, "GET /metrics", nil)
			if status == http.StatusTooManyRequests {
				limit = "streams"
				dial(t, s).expect(t, 200, other, "GET /api/whoami", nil)
			}
			scrape(t, s, other).expect(map[string]float64{`agora_requests_shed_total{limit="` + limit + `"}`: 2})
			claim := "POST /api/runtime-nodes/n/dispatches/" + d.ID
			dial(t, s).expect(t, 200, s.AdminToken, "PUT /api/runtime-nodes/n/heartbeat", w.Beat)
			dial(t, s).expect(t, 200, s.AdminToken, claim+"/renew", agora.DispatchRenewParams{Fence: d.Fence()})
			dial(t, s).expect(t, 200, s.AdminToken, claim+"/complete", agora.DispatchCompleteParams{Fence: d.Fence(), Outcome: testkit.Answer("done")})
			dial(t, s).expect(t, 409, s.AdminToken, "POST /api/runtime-nodes/n/deliveries/none/complete",
				agora.DeliveryCompleteParams{Fence: d.Fence(), Status: agora.DeliveryDelivered})
		})
	}
}
