package server_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/client"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/server"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

func TestBadSettingsAreRefusedBeforeAnythingIsMade(t *testing.T) {
	for want, change := range map[string]func(*config.Server){
		"placeholder":            func(s *config.Server) { s.AdminToken = "change-me" },
		"is empty":               func(s *config.Server) { s.AdminToken = "" },
		"at least 16 characters": func(s *config.Server) { s.Listen = ":0" },
		"other machines":         func(s *config.Server) { s.PublicURL = "https://agora.example.com" },
		"needs an admin token":   func(s *config.Server) { s.AllowedHosts = []string{"tunnel.example.com"} },
		"must look like":         func(s *config.Server) { s.PublicURL = "https://agora.example.com/?a" },
		"one host name":          func(s *config.Server) { s.AllowedHosts = []string{":80"} },
		"--listen":               func(s *config.Server) { s.Listen = "18008" },
		"--public-url":           func(s *config.Server) { s.PublicURL, s.AdminToken = "agora.example.com", strings.Repeat("x", 16) },
		"--allowed-host":         func(s *config.Server) { s.AllowedHosts = []string{"https://agora.example.com"} },
		"--default-target":       func(s *config.Server) { s.DefaultTarget = "dsh:n" },
		"go together":            func(s *config.Server) { s.TLSCert = "cert.pem" },
	} {
		settings := config.Server{DB: filepath.Join(t.TempDir(), "store.db"), Listen: "127.0.0.1:0", AdminToken: "short"}
		change(&settings)
		if _, err := server.Open(t.Context(), settings, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Open = %v, want an error with %q", err, want)
		}
		if _, err := os.Stat(settings.DB); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("%s: the database was made", want)
		}
	}
}

func TestWhoGetsInWithoutAToken(t *testing.T) {
	s := testkit.StartStore(t, func(s *config.Server) {
		s.OpenLoopback, s.PublicURL, s.AllowedHosts = true, "https://agora.example.com", []string{"Tunnel.Example.NET"}
	})
	for _, c := range []struct {
		name, peer, host, header, value string
		status                          int
		mentions                        string
	}{
		{"direct", "127.0.0.1:9", "localhost:18008", "", "", 200, "admin"},
		{"direct over IPv6", "[::1]:9", "[::1]:18008", "", "", 200, "admin"},
		{"same site", "127.0.0.1:9", "localhost:18008", "Origin", "http://localhost:18008", 200, "admin"},
		{"another machine", "192.0.2.1:9", "localhost", "", "", 401, ""},
		{"a proxy that says so", "127.0.0.1:9", "localhost", "X-Forwarded-For", "192.0.2.1", 401, ""},
		{"a proxy that keeps Host", "127.0.0.1:9", "agora.example.com", "", "", 401, ""},
		{"a tunnel", "127.0.0.1:9", "tunnel.example.net.:8443", "", "", 401, ""},
		{"a wrong token", "127.0.0.1:9", "localhost", "Authorization", "Bearer change-me", 403, "token"},
		{"a rebound name", "127.0.0.1:9", "other.example.org", "", "", 403, "--allowed-host"},
		{"another site", "127.0.0.1:9", "localhost:18008", "Origin", "https://other.example.org", 403, "pages at"},
		{"another local site", "127.0.0.1:9", "localhost:18008", "Origin", "http://localhost:3000", 403, "pages at"},
		{"a sandboxed page", "127.0.0.1:9", "localhost:18008", "Origin", "null", 403, "pages at"},
	} {
		r, w := httptest.NewRequest("GET", "/api/whoami", nil), httptest.NewRecorder()
		r.RemoteAddr, r.Host = c.peer, c.host
		if c.header != "" {
			r.Header.Set(c.header, c.value)
		}
		s.Server.Handler().ServeHTTP(w, r)
		if w.Code != c.status || !strings.Contains(w.Body.String(), c.mentions) {
			t.Errorf("%s: %d %s", c.name, w.Code, w.Body)
		}
	}
}

func TestShutdownEndsStreams(t *testing.T) {
	s, err := server.Open(t.Context(), config.Server{DB: filepath.Join(t.TempDir(), "store.db"), Listen: "127.0.0.1:0", AdminToken: "token"}, nil)
	check.OK(t, err)
	ctx, stop := context.WithCancel(t.Context())
	served := make(chan error)
	go func() { served <- s.Serve(ctx) }()

	c, _ := client.New(s.URL(), "token", nil)
	check.OK(t, check.Err(c.NodeHeartbeat(ctx, testkit.Heartbeat("n"))))
	d, err := c.DispatchCreate(ctx, agora.DispatchCreateParams{Request: agora.Request{Prompt: "p"}})
	check.OK(t, err)
	req, _ := http.NewRequest("GET", s.URL()+"/api/runtime-dispatches/"+d.ID+"/events", nil)
	req.Header.Set("Authorization", "Bearer token")
	stream, err := http.DefaultClient.Do(req)
	check.OK(t, err)
	defer stream.Body.Close()
	stop()
	if _, err := io.ReadAll(stream.Body); err != nil {
		t.Errorf("the stream was cut and not closed: %v", err)
	}
	if err := <-served; err != nil {
		t.Error(err)
	}
}
