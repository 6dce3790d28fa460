// Package testkit runs real stores for tests.
package testkit

import (
	"context"
	"crypto/rand"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/client"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/httpx"
	"github.com/agora/agora/pkg/server"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/postgres"
)

// Store is a real server on a database of its own, stopped when the test ends.
type Store struct {
	// URL stays the same across Stop and Start.
	URL        string
	AdminToken string
	Settings   config.Server
	// Server is the one that the last Start opened.
	Server *server.Server

	t       testing.TB
	rest    bool
	users   []agora.Role // that have been added
	front   *httptest.Server
	http    *http.Client
	skew    *atomic.Int64
	running atomic.Pointer[run]
}

// run is one life of the server.
type run struct {
	server  *server.Server
	handler http.Handler
	ctx     context.Context
	stop    func()
}

// StartStore starts a store whose services are the hub itself. Each option may
// change the settings first.
func StartStore(t testing.TB, options ...func(*config.Server)) *Store {
	t.Helper()
	settings := config.Server{DB: filepath.Join(t.TempDir(), "store.db"), Listen: "127.0.0.1:0", AdminToken: rand.Text()}
	for _, option := range options {
		option(&settings)
	}
	return startStore(t, settings, new(atomic.Int64))
}

func startStore(t testing.TB, settings config.Server, skew *atomic.Int64) *Store {
	t.Helper()
	s := &Store{t: t, Settings: settings, AdminToken: settings.AdminToken, skew: skew, http: &http.Client{Transport: client.NewTransport()}}
	s.front = httptest.NewServer(http.HandlerFunc(s.serveHTTP))
	s.URL = s.front.URL
	t.Cleanup(func() {
		s.Stop()
		s.http.CloseIdleConnections()
		s.front.Close()
	})
	s.Start()
	return s
}

// OnPostgres is an option that gives the store an empty PostgreSQL database. See
// [postgres.Database] for what that needs.
func OnPostgres(t testing.TB) func(*config.Server) {
	return func(settings *config.Server) { settings.DB = postgres.Database(t) }
}

// EachTransport runs test on a fresh store twice, in parallel: with services
// that are the hub itself, and with services that are REST clients.
func EachTransport(t *testing.T, test func(*testing.T, *Store), options ...func(*config.Server)) {
	eachTransport(t, false, test, options)
}

// EachStore is [EachTransport] on SQLite and on PostgreSQL.
func EachStore(t *testing.T, test func(*testing.T, *Store), options ...func(*config.Server)) {
	t.Run("SQLite", func(t *testing.T) { eachTransport(t, false, test, options) })
	t.Run("PostgreSQL", func(t *testing.T) { eachTransport(t, true, test, options) })
}

func eachTransport(t *testing.T, onPostgres bool, test func(*testing.T, *Store), options []func(*config.Server)) {
	for _, name := range []string{"InProcess", "REST"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			options := slices.Clone(options)
			if onPostgres {
				options = append(options, OnPostgres(t))
			}
			s := StartStore(t, options...)
			s.rest = name == "REST"
			test(t, s)
		})
	}
}

// Replica starts another server on the same PostgreSQL database, with the same
// admin token and the same clock.
func (s *Store) Replica() *Store {
	s.t.Helper()
	replica := startStore(s.t, s.Settings, s.skew)
	replica.rest, replica.users = s.rest, slices.Clone(s.users)
	return replica
}

// serveHTTP keeps the port while servers come and go.
func (s *Store) serveHTTP(w http.ResponseWriter, r *http.Request) {
	current := s.running.Load()
	if current == nil {
		panic(http.ErrAbortHandler)
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(current.ctx, cancel)()
	current.handler.ServeHTTP(w, r.WithContext(ctx))
}

// Start ends an outage.
func (s *Store) Start() {
	s.t.Helper()
	logger := slog.New(slog.NewTextHandler(s.t.Output(), nil))
	opened, err := server.OpenWithClock(context.Background(), s.Settings, logger, func() time.Duration { return time.Duration(s.skew.Load()) })
	check.OK(s.t, err)
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() {
		if err := opened.Serve(ctx); err != nil {
			s.t.Error(err)
		}
	})
	s.http.CloseIdleConnections() // Stop closed their other ends
	s.Server = opened
	s.running.Store(&run{opened, opened.Handler(), ctx, func() { cancel(); serving.Wait() }})
}

// Stop begins an outage, in which every service is [agora.ErrUnavailable].
func (s *Store) Stop() {
	if current := s.running.Swap(nil); current != nil {
		s.front.CloseClientConnections()
		current.stop()
	}
}

// Advance moves the store's clock, and sweeps leases unless the store is stopped.
func (s *Store) Advance(d time.Duration) {
	s.t.Helper()
	s.skew.Add(int64(d))
	if current := s.running.Load(); current != nil {
		check.OK(s.t, current.server.Sweep(context.Background()))
	}
}

// Connect returns the service for a token.
func (s *Store) Connect(token string) agora.Service {
	if s.rest {
		return client.NewDynamic(func(context.Context) (client.Endpoint, error) {
			return client.Endpoint{URL: s.URL, Token: token}, nil
		}, &client.Options{HTTPClient: s.http})
	}
	return s.inProcess(func(running *server.Server) (agora.Service, error) {
		return running.Authenticate(&http.Request{Header: http.Header{"Authorization": {"Bearer " + token}}})
	})
}

// inProcess returns a service that connects to the running server for each call.
func (s *Store) inProcess(connect func(*server.Server) (agora.Service, error)) inProcess {
	return func() (agora.Service, error) {
		current := s.running.Load()
		if current == nil {
			return nil, agora.Errorf(agora.ErrUnavailable, "the store is stopped")
		}
		return connect(current.server)
	}
}

// Authenticate is [server.Server.Authenticate] over the store's transport.
func (s *Store) Authenticate(r *http.Request) (agora.Service, error) {
	service := s.Connect(httpx.Bearer(r))
	if _, err := service.Whoami(r.Context(), agora.None{}); err != nil {
		return nil, err
	}
	return service, nil
}

// Admin returns the admin's service.
func (s *Store) Admin() agora.Service { return s.Connect(s.AdminToken) }

// Client returns the service of a new client token.
func (s *Store) Client(name string, targets ...string) agora.Service {
	return s.Connect(s.ClientToken(name, targets...))
}

// Node returns the service of a new node token with all of a node's scopes.
func (s *Store) Node(id string) agora.Service { return s.Connect(s.NodeToken(id)) }

// ClientToken issues a client token.
func (s *Store) ClientToken(name string, targets ...string) string {
	return s.issue(agora.CredentialIssueParams{Client: name, Targets: targets})
}

// NodeToken issues a token with all of a node's scopes.
func (s *Store) NodeToken(id string) string {
	return s.issue(agora.CredentialIssueParams{NodeID: id, Scopes: agora.NodeScopes()})
}

func (s *Store) issue(p agora.CredentialIssueParams) string {
	s.t.Helper()
	issued, err := s.Admin().CredentialIssue(context.Background(), p)
	check.OK(s.t, err)
	return issued.Token
}
