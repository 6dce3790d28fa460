// Package app is all of Agora in one process: the central store, A2A, MCP, the
// dashboard and a node.
package app

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/agora/agora/a2a"
	"github.com/agora/agora/mcp"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/dashboard"
	"github.com/agora/agora/pkg/node"
	"github.com/agora/agora/pkg/server"
)

// LocalNode is the usual id of the node that agora start runs.
const LocalNode = "local"

// MCPPath is where MCP is served over streamable HTTP.
const MCPPath = "/mcp"

// App is an opened server, and the node that runs beside it.
type App struct {
	server *server.Server
	node   *node.Node // nil if there is none
}

// Open checks the settings, opens the database and binds the port. With nil
// worker options there is no node. The caller must then call [App.Run].
func Open(ctx context.Context, settings config.Server, worker *node.Options, logger *slog.Logger) (*App, error) {
	app, err := assemble(ctx, settings, worker, logger)
	if err != nil {
		return nil, err
	}
	var projects mcp.Projects
	if worker != nil {
		projects.NodeID = worker.ID
		for _, w := range app.node.Workspaces() {
			projects.Folders = append(projects.Folders, mcp.Folder(w))
		}
	}
	tools := mcp.NewHandler(
		func(r *http.Request) (mcp.Store, error) { return app.server.Authenticate(r) },
		&mcp.Options{Logger: logger, Projects: projects})
	app.server.Handle(MCPPath, tools)
	app.server.Handle(MCPPath+"/{$}", tools)
	app.server.Handle(dashboard.Path, dashboard.Handler())
	app.server.Handle("/", app.a2aHandler(settings.PublicURL, logger))
	return app, nil
}

// assemble returns an app that has no routes of its own yet.
func assemble(ctx context.Context, settings config.Server, worker *node.Options, logger *slog.Logger) (*App, error) {
	srv, err := server.Open(ctx, settings, logger)
	if err != nil {
		return nil, err
	}
	app := &App{server: srv}
	if worker != nil {
		self := agora.Principal{Name: agora.NodeName(worker.ID), Scopes: agora.NodeScopes()}
		if app.node, err = node.New(srv.As(self), *worker); err != nil {
			return nil, errors.Join(err, srv.Close())
		}
	}
	return app, nil
}

func (a *App) a2aHandler(publicURL string, logger *slog.Logger) http.Handler {
	return a2a.NewHandler(
		func(r *http.Request) (a2a.Store, error) { return a.server.Authenticate(r) },
		&a2a.Options{PublicURL: publicURL, Logger: logger})
}

// As returns the store for a principal in this process, which needs no token.
func (a *App) As(who agora.Principal) agora.Service { return a.server.As(who) }

// SetContextTTL changes [config.Server.ContextTTL] while the app runs.
func (a *App) SetContextTTL(ttl time.Duration) { a.server.SetContextTTL(ttl) }

// URL returns the server's real address.
func (a *App) URL() string { return a.server.URL() }

// AddUserCommand returns the command that adds a user of the dashboard.
func (a *App) AddUserCommand() string { return a.server.AddUserCommand() }

// HasUser reports whether anyone can sign in to the dashboard.
func (a *App) HasUser(ctx context.Context) (bool, error) { return a.server.HasUser(ctx) }

// SetupCode is [server.Server.SetupCode].
func (a *App) SetupCode(ctx context.Context) (string, error) { return a.server.SetupCode(ctx) }

// registerPatience is how long callers queue at the port for the node. It takes
// longer only if another instance has its id, and that must not block the store.
const registerPatience = 3 * time.Second

// Run serves until ctx ends or a part fails. Then the node drains while the
// server still takes its results and serves their readers, and the server stops.
//
// It calls ready once requests are answered. An error from that stops the app.
func (a *App) Run(ctx context.Context, ready func() error) error {
	group, ctx := errgroup.WithContext(ctx)
	serving, stopServing := context.WithCancel(context.WithoutCancel(ctx))
	group.Go(func() error {
		defer stopServing()
		if a.node == nil {
			<-ctx.Done()
			return nil
		}
		return a.node.Run(ctx)
	})
	if a.node != nil {
		select {
		case <-a.node.Ready():
		case <-time.After(registerPatience):
		case <-ctx.Done():
		}
	}
	group.Go(func() error {
		defer a.Abort() // there is no store left to drain into
		return a.server.Serve(serving)
	})
	if ctx.Err() == nil {
		group.Go(ready)
	}
	return group.Wait()
}

// Abort cuts the node's drain short.
func (a *App) Abort() {
	if a.node != nil {
		a.node.Abort()
	}
}
