package testkit

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/cookiejar"
	"slices"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/api/route"
	"github.com/agora/agora/pkg/client"
	"github.com/agora/agora/pkg/server"
	"github.com/agora/agora/pkg/testkit/check"
)

// Password is the password of every user that a test adds.
const Password = "correct horse battery"

// Login returns the login of a role's user, who is named after the role.
func Login(role agora.Role) agora.Login {
	return agora.Login{Username: string(role), Password: Password}
}

// AddUser makes sure that the role's user exists, and the admin before it.
func (s *Store) AddUser(role agora.Role) {
	s.t.Helper()
	for _, role := range []agora.Role{agora.RoleAdmin, role} {
		if slices.Contains(s.users, role) {
			continue
		}
		if _, err := s.Server.Users().Add(context.Background(), Login(agora.RoleAdmin), Login(role), role); err != nil {
			s.t.Fatal(err)
		}
		s.users = append(s.users, role)
	}
}

// Human returns the service of the role's user, signed in. It outlives a restart.
func (s *Store) Human(role agora.Role) agora.Service {
	s.t.Helper()
	if s.rest {
		s.AddUser(role)
		return SignIn(s.t, s.URL, role)
	}
	return s.inProcess(func(running *server.Server) (agora.Service, error) {
		return running.As(agora.User{Username: string(role), Role: role}.Principal()), nil
	})
}

// Session is a person who is signed in over REST.
type Session struct {
	agora.Service
	// HTTP sends the session's cookie.
	HTTP *http.Client

	t testing.TB
}

// SignIn signs in the role's user, whom [Store.AddUser] or a proc.Machine has added.
func SignIn(t testing.TB, serverURL string, role agora.Role) Session {
	t.Helper()
	jar, _ := cookiejar.New(nil) // never fails
	s := Session{t: t, HTTP: &http.Client{Jar: jar, Transport: &http.Transport{DisableKeepAlives: true}}}
	response, err := s.HTTP.Post(serverURL+route.SignIn.Path, route.JSON, bytes.NewReader(agora.ObjectOf(map[string]any{"username": role, "password": Password})))
	check.OK(t, err)
	defer response.Body.Close()
	if body, _ := io.ReadAll(response.Body); response.StatusCode != http.StatusOK {
		t.Fatalf("signing in as %s = %d %s", role, response.StatusCode, body)
	}
	return s.At(serverURL)
}

// At returns the same session with a server that has come back on another port.
func (s Session) At(serverURL string) Session {
	s.t.Helper()
	service, err := client.New(serverURL, "", &client.Options{HTTPClient: s.HTTP})
	check.OK(s.t, err)
	s.Service = service
	return s
}
