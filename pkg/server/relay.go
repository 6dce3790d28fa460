package server

import (
	"context"
	"errors"
	"log/slog"
	"net/http"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/httpx"
)

// Relay is a port that is guarded as a [Server]'s is, for a handler whose store is elsewhere.
type Relay struct{ *edge }

// OpenRelay binds the port. Of the settings it uses the addresses, TLS and
// MaxConnections. The caller must then Serve.
func OpenRelay(settings config.Server, logger *slog.Logger) (*Relay, error) {
	settings = withDefaults(settings)
	if err := checkAddresses(settings); err != nil {
		return nil, err
	} else if settings.MaxConnections < 0 {
		return nil, errors.New("--max-connections must be above zero")
	}
	e, err := newEdge(settings, logger)
	if err == nil {
		e.listener, err = listen(settings.Listen)
	}
	if err != nil {
		return nil, err
	}
	return &Relay{e}, nil
}

// Bearer returns the token to pass on for a request. There must be one: the
// store may take a request with none, from this machine, for the admin's.
func (r *Relay) Bearer(request *http.Request) (string, error) {
	switch token := httpx.Bearer(request); {
	case r.connections.overLimit():
		return "", errTooManyConnections
	case token == "":
		return "", agora.Errorf(agora.ErrNoToken, "send a client token in the header Authorization, as Bearer TOKEN")
	default:
		return token, nil
	}
}

// Serve answers requests with h until ctx ends, which also ends their contexts.
func (r *Relay) Serve(ctx context.Context, h http.Handler) error {
	return r.serve(ctx, httpx.Guard(allowedHosts(r.settings), http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if r.connections.overLimit() {
			w.Header().Set("Connection", "close")
		}
		h.ServeHTTP(w, request)
	})))
}
