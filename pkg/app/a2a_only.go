package app

import (
	"context"
	"crypto/rand"
	"log/slog"
	"net/http"
	"net/url"
	"strings"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/dashboard"
	"github.com/agora/agora/pkg/httpx"
	"github.com/agora/agora/pkg/node"
	"github.com/agora/agora/pkg/server"
)

// OpenA2AOnly is [Open] for a program that offers the holders of one token A2A
// and nothing else, and people the dashboard. No token is the admin's, and the
// settings' AdminToken, OpenLoopback and AllowedHosts are not used.
func OpenA2AOnly(ctx context.Context, settings config.Server, worker *node.Options, token *SharedToken, logger *slog.Logger) (*App, error) {
	settings.AdminToken = rand.Text() // a server must have one, and the door never asks for it
	app, err := assemble(ctx, settings, worker, logger)
	if err != nil {
		return nil, err
	}
	app.server.Dedicate(server.Door{
		Guard:    func(next http.Handler) http.Handler { return guardHost(settings, token.bind(next)) },
		Identify: token.identify,
		Handler:  app.a2aHandler(settings.PublicURL, logger),
	})
	app.server.Handle(dashboard.Path, dashboard.Handler())
	return app, nil
}

// guardHost refuses requests from other sites' pages. A server on loopback also
// refuses names that are not its own. One that was opened to the network cannot
// know what callers call it, and need not: every call takes the token.
func guardHost(settings config.Server, next http.Handler) http.Handler {
	private, sameSite := httpx.IsLoopback(settings.Listen), http.NewCrossOriginProtection()
	public, _ := url.Parse(settings.PublicURL) // the server has accepted it
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host := (&url.URL{Host: r.Host}).Hostname()
		switch {
		case private && !httpx.IsLoopback(r.Host) && (host == "" || !strings.EqualFold(host, public.Hostname())):
			httpx.WriteError(w, agora.Errorf(agora.ErrForbidden,
				"this server does not answer to the host name %q; behind a proxy or a tunnel, set its public URL", agora.Clip(host, 253)))
		case sameSite.Check(r) != nil:
			httpx.WriteError(w, agora.Errorf(agora.ErrForbidden, "requests from other sites' pages are refused"))
		default:
			next.ServeHTTP(w, r)
		}
	})
}
