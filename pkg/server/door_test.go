package server_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/server"
)

func TestADoorCannotNameAHuman(t *testing.T) {
	s, err := server.Open(t.Context(), config.Server{DB: filepath.Join(t.TempDir(), "store.db"), Listen: "127.0.0.1:0", AdminToken: "token"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	s.Dedicate(server.Door{Identify: func(*http.Request) (agora.Principal, error) { return agora.User{Username: "member"}.Principal(), nil }})
	if _, err := s.Authenticate(httptest.NewRequest(http.MethodGet, "/", nil)); !errors.Is(err, agora.ErrForbidden) {
		t.Errorf("Authenticate = %v, want a refusal", err)
	}
}
