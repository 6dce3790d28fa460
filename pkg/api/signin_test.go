package api_test

import (
	"bytes"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/api/route"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

const decide = "POST /api/asks/ask-1/decide"

func signIn(t *testing.T, s *testkit.Store, p agora.SignInParams, header ...string) reply {
	t.Helper()
	body, err := agora.EncodeJSON(p)
	check.OK(t, err)
	return do(t, s, "", route.SignIn.Pattern(), string(body), header...)
}

func (r reply) field(path string) string { return gjson.GetBytes(r.body, path).String() }

// cookie returns the Cookie header that answers the reply's Set-Cookie.
func (r reply) cookie() string {
	pair, _, _ := strings.Cut(r.header.Get("Set-Cookie"), ";")
	return pair
}

func (r reply) is(t *testing.T, status int, what string) reply {
	t.Helper()
	if r.status != status {
		t.Errorf("%s = %d %s, want %d", what, r.status, r.body, status)
	}
	return r
}

func TestCookieSessions(t *testing.T) {
	s := testkit.StartStore(t, func(s *config.Server) { s.PublicURL = "https://agora.example" })
	state := func(header ...string) reply { return do(t, s, "", route.SignInState.Pattern(), "", header...) }
	if here, proxied := state(), state("Via", "proxy"); !strings.Contains(here.field("setup_command"), s.Settings.DB) ||
		proxied.field("setup_command") != "agora dashboard users add NAME" {
		t.Errorf("with no users, this machine is told %s and others %s", here.body, proxied.body)
	}
	s.AddUser(agora.RoleAdmin)
	if got := state(); string(got.body) != `{"authenticated":false,"method":"session"}` {
		t.Errorf("a stranger is told %s", got.body)
	}

	login := testkit.Login(agora.RoleAdmin)
	plain := signIn(t, s, agora.SignInParams{Login: login})
	bound := signIn(t, s, agora.SignInParams{Login: login, Bind: true}, "X-Forwarded-Proto", "https")
	_, secret, _ := strings.Cut(plain.cookie(), "=")
	if !strings.HasPrefix(string(plain.body), `{"ok":true,"method":"session","username":"admin"`) || plain.field("proof") != "" ||
		plain.header.Get("Set-Cookie") != "agora_dashboard_session="+secret+"; Path=/; Max-Age=86400; HttpOnly; SameSite=Strict" ||
		!strings.Contains(bound.header.Get("Set-Cookie"), "; Secure") {
		t.Errorf("signing in gave %s and %v; by https, %v", plain.body, plain.header, bound.header)
	}
	if got := state("Cookie", plain.cookie()); got.field("username") != "admin" || got.field("role") != "admin" {
		t.Errorf("the session is %s", got.body)
	}

	// 404 is what a person gets, since there is no such ask.
	for what, c := range map[string]struct {
		status int
		header []string
	}{
		"a plain cookie":              {404, []string{"Cookie", plain.cookie()}},
		"a bound cookie":              {404, []string{"Cookie", bound.cookie(), route.ProofHeader, bound.field("proof")}},
		"from the public URL":         {404, []string{"Cookie", plain.cookie(), "Origin", "https://agora.example"}},
		"a bound cookie alone":        {401, []string{"Cookie", bound.cookie()}},
		"a proof alone":               {401, []string{route.ProofHeader, bound.field("proof")}},
		"a cookie with a wrong proof": {401, []string{"Cookie", plain.cookie(), route.ProofHeader, bound.field("proof")}},
		"a cookie as a token":         {403, []string{"Authorization", "Bearer " + secret}},
		"a token as a cookie":         {401, []string{"Cookie", route.SessionCookie + "=" + s.AdminToken}},
		"a token beside a cookie":     {403, []string{"Cookie", plain.cookie(), "Authorization", "Bearer " + s.AdminToken}},
		"from another port":           {403, []string{"Cookie", plain.cookie(), "Origin", "https://agora.example:8443"}},
		"from a sibling site":         {403, []string{"Cookie", plain.cookie(), "Sec-Fetch-Site", "same-site"}},
	} {
		do(t, s, "", decide, `{"verdict":"allow"}`, c.header...).is(t, c.status, what)
	}
	signIn(t, s, agora.SignInParams{Login: login}, "Sec-Fetch-Site", "cross-site").is(t, 403, "another site's sign-in")

	stored, err := os.ReadFile(s.Settings.DB + "-wal")
	if err != nil || !bytes.Contains(stored, []byte("$argon2id$v=19$m=19456,t=2,p=1$")) {
		t.Errorf("the store has no slow hash (%v)", err)
	}
	for _, secret := range []string{secret, bound.field("proof"), login.Password} {
		if bytes.Contains(stored, []byte(secret)) {
			t.Errorf("the store has the secret %q", secret)
		}
	}
}

func TestNothingButASessionIsAHuman(t *testing.T) {
	s := testkit.StartStore(t, func(s *config.Server) { s.OpenLoopback = true })
	s.AddUser(agora.RoleAdmin)
	do(t, s, "", decide, `{"verdict":"allow"}`).is(t, 403, "open loopback")
	do(t, s, s.AdminToken, decide, `{"verdict":"allow"}`, "X-Agora-Human-Provider", "dashboard", "X-Agora-Human-External-Id", "admin").is(t, 403, "dsh-agora's headers")
	do(t, s, s.AdminToken, "POST /api/runtime-nodes/n/credentials", `{"scopes":["human"]}`).is(t, 400, "a node's human scope")
	do(t, s, s.AdminToken, "POST /api/client-tokens", `{"client":"c","scopes":["human"]}`).is(t, 400, "a client's human scope")
	signIn(t, s, agora.SignInParams{Login: agora.Login{Username: "admin", Password: s.AdminToken}}).is(t, 401, "the token as a password")
}

func TestWrongPasswordsAreThrottledAndTellNothing(t *testing.T) {
	s := testkit.StartStore(t)
	s.AddUser(agora.RoleAdmin)
	right := agora.SignInParams{Login: testkit.Login(agora.RoleAdmin)}
	known := right
	known.Username, known.Device = "Admin ", signIn(t, s, right).field("device")

	for range 5 {
		user := signIn(t, s, agora.SignInParams{Login: agora.Login{Username: "admin", Password: "wrong"}}).is(t, 401, "a wrong password")
		if other := signIn(t, s, agora.SignInParams{Login: agora.Login{Username: "nobody", Password: "wrong"}}); !bytes.Equal(user.body, other.body) {
			t.Errorf("a user gets %s, and an unknown name %s", user.body, other.body)
		}
	}
	signIn(t, s, agora.SignInParams{Login: agora.Login{Username: "nobody", Password: "wrong"}}).is(t, 429, "an unknown name")
	signIn(t, s, agora.SignInParams{Login: right.Login, Device: known.Device + "0"}).is(t, 429, "an altered device mark")
	signIn(t, s, right).is(t, 429, "the right password")
	signIn(t, s, known).is(t, http.StatusOK, "a known device")
	signIn(t, s, right, "X-Forwarded-For", "192.0.2.1").is(t, http.StatusOK, "another source")
	s.Advance(time.Minute)
	signIn(t, s, right).is(t, http.StatusOK, "a minute later")
}
