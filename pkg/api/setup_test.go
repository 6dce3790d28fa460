package api_test

import (
	"bytes"
	"net/http"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/api/route"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

func TestFirstRunCodeMakesOneAdmin(t *testing.T) {
	s := testkit.StartStore(t)
	newCode := func() string {
		code, err := s.Server.SetupCode(t.Context())
		check.OK(t, err)
		return code
	}
	setup := func(code, username, password string, header ...string) reply {
		p := agora.SetupParams{Code: code, Login: agora.Login{Username: username, Password: password}}
		return do(t, s, "", route.Setup.Pattern(), string(agora.ObjectOf(p)), header...)
	}
	old := newCode()
	s.Advance(hub.SetupLife)
	setup(old, "admin", testkit.Password).is(t, http.StatusForbidden, "an old code")
	code, spare := newCode(), newCode()
	if log, err := os.ReadFile(s.Settings.DB + "-wal"); err != nil || bytes.Contains(log, []byte(code)) {
		t.Errorf("the store holds the code itself, or cannot be read: %v", err)
	}
	setup(s.AdminToken, "admin", testkit.Password, "Authorization", "Bearer "+s.AdminToken).is(t, http.StatusForbidden, "the admin token")
	setup(code, "admin", "short").is(t, http.StatusBadRequest, "a short password")
	setup(code, "admin", testkit.Password, "Sec-Fetch-Site", "cross-site").is(t, http.StatusForbidden, "another site")

	var racers sync.WaitGroup
	replies := make([]reply, 2)
	for i, name := range []string{"Admin ", "rival"} {
		racers.Go(func() { replies[i] = setup(code, name, testkit.Password) })
	}
	racers.Wait()
	slices.SortFunc(replies, func(a, b reply) int { return a.status - b.status })
	replies[1].is(t, http.StatusConflict, "the loser of a race")
	state := do(t, s, "", route.SignInState.Pattern(), "", "Cookie", replies[0].is(t, http.StatusOK, "the winner").cookie())
	if state.field("role") != "admin" || state.field("server_url") != s.Server.URL() {
		t.Errorf("after the set-up the session is %s", state.body)
	}
	setup(spare, "late", testkit.Password).is(t, http.StatusConflict, "another code, once there is a user")
}
