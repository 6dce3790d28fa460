package hub_test

import (
	"io"
	"net/http"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/api/route"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

func TestASessionOutlivesARestartAndEndsWithItsStreams(t *testing.T) {
	eachDatabase(t, func(t *testing.T, s *testkit.Store) {
		ctx, admin := t.Context(), testkit.Login(agora.RoleAdmin)
		s.AddUser(agora.RoleMember)
		s.Worker("n")
		d := send(t, s.Admin(), "never claimed")

		session := testkit.SignIn(t, s.URL, agora.RoleMember)
		s.Stop()
		s.Start()
		check.Equal(t, "caller", check.Must(session.Whoami(ctx, agora.None{})).Name, "user:member")

		for i, end := range []func(){
			func() { check.Must(session.HTTP.Post(s.URL+route.SignOut.Path, route.JSON, nil)).Body.Close() }, //nolint:bodyclose // ok hides the response
			func() {
				check.Must(s.Server.Users().SetPassword(ctx, admin, testkit.Login(agora.RoleMember)))
				s.Advance(0)
			},
			func() { s.Advance(hub.DefaultSignInLife) },
			func() { check.Must(s.Server.Users().Remove(ctx, admin, "member")); s.Advance(0) },
		} {
			if i > 0 {
				session = testkit.SignIn(t, s.URL, agora.RoleMember)
			}
			stream := check.Must(session.HTTP.Get(s.URL + "/api/runtime-dispatches/" + d.ID + "/events")) //nolint:bodyclose // closed below
			check.Equal(t, "the stream's status", stream.StatusCode, http.StatusOK)
			cookies := session.HTTP.Jar.Cookies(stream.Request.URL)
			end()
			check.Must(io.ReadAll(stream.Body))
			stream.Body.Close()
			session.HTTP.Jar.SetCookies(check.Must(stream.Request.URL.Parse("/")), cookies) // as a client that ignores a deletion
			check.Fails(t, check.Err(session.Whoami(ctx, agora.None{})), agora.ErrNoToken, "sign in")
		}
	})
}
