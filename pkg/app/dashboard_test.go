package app_test

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/app"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/server"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

func TestASessionReachesRESTButNeitherA2ANorMCP(t *testing.T) {
	for name, open := range map[string]func(config.Server) (*app.App, error){
		"Whole": func(s config.Server) (*app.App, error) { return app.Open(t.Context(), s, nil, nil) },
		"A2AOnly": func(s config.Server) (*app.App, error) {
			return app.OpenA2AOnly(t.Context(), s, nil, fixedToken(), nil)
		},
	} {
		t.Run(name, func(t *testing.T) {
			settings := config.Server{DB: filepath.Join(t.TempDir(), "store.db"), Listen: "127.0.0.1:0", AdminToken: token}
			a, err := open(settings)
			check.OK(t, err)
			stopped := make(chan error)
			go func() { stopped <- a.Run(t.Context(), func() error { return nil }) }()
			t.Cleanup(func() { check.OK(t, <-stopped) })
			if status, page := request(t, a.URL()+"/dashboard/approvals/ask-1", ""); status != http.StatusOK || !strings.Contains(readAll(t, page), `src="./../assets-`) {
				t.Errorf("the page has status %d", status)
			}

			check.OK(t, server.WithUsers(t.Context(), settings.DB, func(users hub.Users) error {
				_, err := users.Add(t.Context(), agora.Login{}, testkit.Login(agora.RoleAdmin), "")
				return err
			}))
			session := testkit.SignIn(t, a.URL(), agora.RoleAdmin)
			_, err = session.AskList(t.Context(), agora.AskListParams{})
			check.OK(t, err)
			for _, path := range []string{"/", "/a2a", app.MCPPath} {
				response, err := session.HTTP.Post(a.URL()+path, "application/json", strings.NewReader(getTaskCall("x")))
				check.OK(t, err)
				check.OK(t, response.Body.Close())
				if absent := name == "A2AOnly" && path == app.MCPPath; !absent && response.StatusCode != http.StatusUnauthorized {
					t.Errorf("a cookie at %s got status %d", path, response.StatusCode)
				}
			}
		})
	}
}
