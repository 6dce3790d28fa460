package server_test

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/server"
	"github.com/agora/agora/pkg/testkit/check"
)

func dedicated(t *testing.T, door server.Door) *server.Server {
	s, err := server.Open(t.Context(), config.Server{DB: filepath.Join(t.TempDir(), "store.db"), Listen: "127.0.0.1:0", AdminToken: "token"}, nil)
	check.OK(t, err)
	t.Cleanup(func() { s.Close() })
	s.Dedicate(door)
	return s
}

func TestADoorCannotNameAHuman(t *testing.T) {
	s := dedicated(t, server.Door{Identify: func(*http.Request) (agora.Principal, error) { return agora.User{Username: "member"}.Principal(), nil }})
	check.Fails(t, check.Err(s.Authenticate(httptest.NewRequest(http.MethodGet, "/", nil))), agora.ErrForbidden)
}

func TestADoorsGuardSeesEveryRequest(t *testing.T) {
	s := dedicated(t, server.Door{
		Guard:   func(http.Handler) http.Handler { return http.NotFoundHandler() },
		Handler: http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s got past the guard", r.URL) }),
	})
	for _, path := range []string{"/", "/ready"} {
		s.Handler().ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, path, nil))
	}
}
