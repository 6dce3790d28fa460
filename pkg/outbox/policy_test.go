package outbox

import (
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
)

// The checks are called directly: none of these addresses is dialled.
func TestPolicy(t *testing.T) {
	for _, c := range []struct{ allow, passes, refused string }{
		{
			"", "8.8.8.8 172.32.0.1 2606:4700::1 ::ffff:8.8.8.8 64:ff9b::808:808",
			`127.0.0.1 127.9.9.9 0.0.0.0 0.1.2.3 10.0.0.1 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 198.18.0.1 224.0.0.1 255.255.255.255
			:: ::1 fe80::1 fe80::1%eth0 fc00::1 fec0::1 ff02::1 ::ffff:127.0.0.1 ::10.0.0.1 64:ff9b::a00:1 64:ff9b:1::1 2002:a00:1:: 2001::1`,
		},
		{"127.0.0.1 10.1.0.0/16 fe80::/10", "127.0.0.1 ::ffff:127.0.0.1 10.1.2.3 fe80::1%eth0 8.8.8.8", "127.0.0.2 ::1 10.2.0.1"},
	} {
		policy, err := ParsePolicy(strings.Fields(c.allow))
		check.OK(t, err)
		for hosts, want := range map[string]error{c.passes: nil, c.refused: agora.ErrInvalid} {
			for host := range strings.FieldsSeq(hosts) {
				address := net.JoinHostPort(host, "80")
				dial, config := policy.control("tcp", address, nil), policy.CheckURL("http://"+strings.ReplaceAll(address, "%", "%25"))
				if !errors.Is(dial, want) || !errors.Is(config, want) {
					t.Errorf("%s, allowing %q: dial = %v, config = %v, want %v", host, c.allow, dial, config, want)
				}
			}
		}
		for _, name := range []string{"localhost", "LocalHost.", "app.localhost"} {
			if err := policy.CheckURL("http://" + name); (err == nil) != (c.allow != "") {
				t.Errorf("%s, allowing %q: %v", name, c.allow, err)
			}
		}
	}
}

func TestPolicyTakesNoNames(t *testing.T) {
	check.Refused(t, check.Err(ParsePolicy([]string{"example.com"})), "--allow-push-to")
}

func TestTransportAsksThePolicyAndNoProxy(t *testing.T) {
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the receiver was reached") }))
	defer receiver.Close()
	s := &sender{transport: newTransport(Policy{})}
	if err := s.post(t.Context(), agora.PushReceiver{URL: receiver.URL + "/secret"}, nil); !errors.Is(err, agora.ErrInvalid) || strings.Contains(err.Error(), "secret") {
		t.Errorf("got %v, want a refusal without the path", err)
	}
	if s.transport.Proxy != nil {
		t.Error("a proxy would hide the address from the policy")
	}
}

func TestDelayDoublesUpToAnHour(t *testing.T) {
	for attempt, most := range map[int]time.Duration{1: time.Second, 4: 8 * time.Second, maxAttempts - 1: time.Hour} {
		if got := delay(attempt); got > most || got < most*3/4 {
			t.Errorf("delay(%d) = %v, want a little under %v", attempt, got, most)
		}
	}
}
