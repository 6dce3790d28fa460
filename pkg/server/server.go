// Package server is the central store, assembled: the database, the hub, REST
// and the background loops. It is all that agora-store runs, and a program can
// mount more on it with [Server.Handle].
package server

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/api"
	"github.com/agora/agora/pkg/api/route"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/httpx"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/logs"
	"github.com/agora/agora/pkg/metrics"
	"github.com/agora/agora/pkg/outbox"
	"github.com/agora/agora/pkg/service"
	"github.com/agora/agora/pkg/store"
)

// Server is a central store with its port bound.
type Server struct {
	*edge
	db         *store.DB
	hub        *hub.Hub
	api        *api.API
	pushPolicy outbox.Policy
	mux        *http.ServeMux
	readiness  *probe[agora.None]
	metrics    *metrics.Metrics
	load       callerLoad
	root       http.Handler // of paths that no route has
	mounted    []string
	door       *Door // nil unless dedicated
}

// Open checks the settings, opens the database and binds the port. The caller
// must then Serve or Close. A nil logger discards.
func Open(ctx context.Context, settings config.Server, logger *slog.Logger) (*Server, error) {
	return OpenWithClock(ctx, settings, logger, nil)
}

// OpenWithClock is [Open] for tests, with skew added to the store's clock.
func OpenWithClock(ctx context.Context, settings config.Server, logger *slog.Logger, skew func() time.Duration) (*Server, error) {
	settings = withDefaults(settings)
	if err := CheckSettings(settings); err != nil {
		return nil, err
	}
	edge, err := newEdge(settings, logger)
	if err != nil {
		return nil, err
	}
	s := &Server{edge: edge, mux: http.NewServeMux(), root: http.HandlerFunc(api.NotFound)}
	s.load.byName = map[string]usage{}
	if s.pushPolicy, err = outbox.ParsePolicy(settings.AllowPushTo); err != nil {
		return nil, err
	}
	if s.db, err = store.Open(ctx, settings.DB, &store.Options{Skew: skew}); err != nil {
		return nil, err
	}
	if s.listener, err = listen(settings.Listen); err != nil {
		return nil, errors.Join(err, s.db.Close())
	}
	s.readiness = newReadiness(s.db.Ready)
	s.metrics = metrics.New(metrics.Sources{Ready: s.ready, Stats: s.newStats().get, Connections: s.connections.count})
	s.hub = hub.New(s.db, hub.Options{
		AdminToken: settings.AdminToken, DefaultTarget: settings.DefaultTarget, MaxPending: settings.MaxPending, Observer: s.metrics,
		PushPolicy: s.pushPolicy, URL: cmp.Or(settings.PublicURL, s.URL()), Hooks: service.Hooks(), Logger: s.logger,
		SignInLife: settings.SignInLife,
	})
	s.SetContextTTL(settings.ContextTTL)
	s.api = &api.API{
		Hub: s.hub, Authenticate: s.authenticate, Ready: s.ready, Metrics: s.metrics, Logger: s.logger,
		PublicURL: settings.PublicURL, SetupCommand: s.AddUserCommand(),
	}
	s.api.Mount(s.mux)
	s.mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) { s.root.ServeHTTP(w, r) })
	return s, nil
}

// SetContextTTL changes [config.Server.ContextTTL] while the server runs.
func (s *Server) SetContextTTL(ttl time.Duration) { s.hub.SetContextTTL(ttl) }

// Handler returns everything that Serve serves.
func (s *Server) Handler() http.Handler {
	if s.door != nil {
		return s.door.Guard(http.HandlerFunc(s.serveAdmitted))
	}
	guarded := httpx.Guard(allowedHosts(s.settings), http.HandlerFunc(s.serveAdmitted))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == route.Ready.Path {
			s.mux.ServeHTTP(w, r) // load balancers send any Host, or none
		} else {
			guarded.ServeHTTP(w, r)
		}
	})
}

// Handle adds a route, as [http.ServeMux.Handle] does, before Serve is called.
// Host and Origin are checked for it; h calls [Server.Authenticate] for the rest.
func (s *Server) Handle(pattern string, h http.Handler) {
	s.mounted = append(s.mounted, pattern)
	if pattern == "/" {
		s.root = h
	} else {
		s.mux.Handle(pattern, h)
	}
}

// Mounted returns the patterns given to Handle, which is all that is served beside
// REST. A program's test of who may call what starts from them.
func (s *Server) Mounted() []string { return s.mounted }

// Authenticate returns the store as the request's sender may use it. Past a
// bound on load it is [agora.ErrOverloaded] or [agora.ErrUnavailable].
func (s *Server) Authenticate(r *http.Request) (agora.Service, error) {
	caller, err := s.authenticate(r)
	if err != nil {
		return nil, err
	}
	return service.For(caller), nil
}

func (s *Server) identify(r *http.Request) (*hub.Caller, error) {
	if api.HasSession(r) {
		return s.api.Human(r)
	}
	if s.door != nil {
		who, err := s.door.Identify(r)
		if err != nil {
			return nil, err
		} else if who.IsHuman() {
			return nil, errDoorNamedHuman
		}
		return s.hub.As(who), nil
	}
	token := httpx.Bearer(r)
	if token == "" && s.settings.OpenLoopback && httpx.IsDirectLoopback(r) {
		return s.hub.As(agora.Admin()), nil
	}
	return s.hub.Authenticate(r.Context(), token)
}

// As returns the store for a principal in this process, which needs no token.
func (s *Server) As(who agora.Principal) agora.Service { return service.For(s.hub.As(who)) }

// Serve answers requests until ctx ends. It then ends streams and held requests,
// lets the other requests finish, and closes the database.
func (s *Server) Serve(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s.logger.Info("serving", "url", s.URL(), "database", store.Describe(s.settings.DB), "max_connections", s.connections.limit, "version", agora.Version())
	defer s.logger.Info("stopped serving")
	defer logs.Flush(s.logger)
	var background sync.WaitGroup
	background.Go(func() { s.every(ctx, time.Second, "sweep leases", s.Sweep) })
	background.Go(func() { s.every(ctx, time.Second, "check the store", func(context.Context) error { return s.ready() }) })
	background.Go(func() { s.every(ctx, time.Second, "sample the queue", s.hub.SampleIfDue) })
	background.Go(func() { outbox.Run(ctx, s.hub, s.pushPolicy, s.logger) })
	if s.settings.Retention > 0 {
		background.Go(func() { s.every(ctx, min(s.settings.Retention, pruneEvery), "prune", s.ApplyRetention) })
	}
	err := s.serve(ctx, s.Handler())
	stop()
	background.Wait()
	return errors.Join(err, s.db.Close())
}

// Close releases a server that was never served.
func (s *Server) Close() error { return errors.Join(s.listener.Close(), s.db.Close()) }
