package attach_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/app/attach"
	"github.com/agora/agora/pkg/client"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/httpx"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

// listener answers as a healthy server does, and counts the tokens it is sent.
type listener struct{ tokens atomic.Int32 }

func (l *listener) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if httpx.Bearer(r) != "" {
		l.tokens.Add(1)
	}
	httpx.WriteJSON(w, http.StatusOK, agora.Health{Status: "ok"})
}

func setup(t *testing.T) (config.Home, *client.Client) {
	t.Setenv(config.EnvAPIToken, "")
	home := config.Home{Dir: t.TempDir()}
	store, err := attach.Client(attach.Options{Home: home, StartCommand: "the start command"})
	check.OK(t, err)
	return home, store
}

func publish(t *testing.T, home config.Home, server *httptest.Server) *config.Tenancy {
	t.Cleanup(server.Close)
	tenancy, err := home.Occupy(new(config.Settings))
	check.OK(t, err)
	t.Cleanup(func() { tenancy.Close() })
	check.OK(t, tenancy.Publish(server.URL))
	return tenancy
}

// The old address goes on answering here, as it would if another program took the port.
func TestTokenDoesNotFollowAnOldAddress(t *testing.T) {
	home, store := setup(t)
	health := func() error {
		_, err := store.Health(t.Context(), agora.None{})
		return err
	}
	var first, second listener
	tenancy := publish(t, home, httptest.NewServer(&first))
	check.OK(t, health())
	check.OK(t, tenancy.Close())
	tenancy = publish(t, home, httptest.NewServer(&second))
	check.OK(t, health())
	check.OK(t, tenancy.Close())

	for range 2 {
		if err := health(); !errors.Is(err, agora.ErrUnavailable) || !strings.Contains(err.Error(), "the start command") {
			t.Errorf("with no server, the error is %v", err)
		}
	}
	if a, b := first.tokens.Load(), second.tokens.Load(); a != 1 || b != 1 {
		t.Errorf("the addresses got %d and %d tokens, want one each", a, b)
	}
}

func TestTokenIsNotSentPastAnotherCertificate(t *testing.T) {
	home, store := setup(t)
	var l listener
	server := httptest.NewTLSServer(&l)
	publish(t, home, server)
	record := config.Running{URL: server.URL, Certificate: agora.ContentHash([]byte("another"))}
	check.OK(t, os.WriteFile(home.Path("server.json"), agora.ObjectOf(record), 0o600))

	_, err := store.Health(t.Context(), agora.None{})
	if err == nil || !strings.Contains(err.Error(), "certificate is not the one") || l.tokens.Load() != 0 {
		t.Errorf("error is %v, and %d tokens were sent", err, l.tokens.Load())
	}
}

func TestNodeGetsOneCredentialAndStaysOutOnceThatIsRevoked(t *testing.T) {
	s := testkit.StartStore(t)
	home, _ := setup(t)
	tenancy, err := home.Occupy(new(config.Settings))
	check.OK(t, err)
	defer tenancy.Close()
	check.OK(t, os.WriteFile(home.Path(config.AdminTokenFile), []byte(s.AdminToken), 0o600))
	check.OK(t, tenancy.Publish(s.URL))
	whoami := func() (agora.Principal, error) {
		store, err := attach.Client(attach.Options{Home: home, AsNode: "box"})
		check.OK(t, err)
		return store.Whoami(t.Context(), agora.None{})
	}
	for range 2 {
		if self, err := whoami(); err != nil || self.Name != "node:box" || len(self.Scopes) != 3 {
			t.Fatalf("Whoami = %+v, %v", self, err)
		}
	}
	issued, err := attach.Credentials(t.Context(), s.Admin(), "box")
	if err != nil || len(issued) != 1 {
		t.Fatalf("credentials = %+v, %v", issued, err)
	}
	_, err = s.Admin().CredentialRevoke(t.Context(), agora.CredentialParams{NodeID: "box", ID: issued[0].ID})
	check.OK(t, err)
	if _, err := whoami(); !errors.Is(err, agora.ErrBadToken) || !strings.Contains(err.Error(), "delete "+home.Path("box.node-token")) {
		t.Errorf("after the revocation, the error is %v", err)
	}
}
