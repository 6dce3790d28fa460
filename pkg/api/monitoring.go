package api

import (
	"errors"
	"net/http"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/api/openapi"
	"github.com/agora/agora/pkg/api/route"
	"github.com/agora/agora/pkg/httpx"
	"github.com/agora/agora/pkg/metrics"
)

// errNotReady is the same whatever the cause, since anyone may ask.
var errNotReady error = agora.Errorf(agora.ErrUnavailable, "the server cannot use its database; its log has the cause")

func (a *API) serveReady(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	if a.Ready() != nil {
		httpx.WriteError(w, errNotReady)
	} else {
		httpx.WriteJSON(w, http.StatusOK, route.Readiness{Status: "ready"})
	}
}

func serveOpenAPI(w http.ResponseWriter, _ *http.Request) {
	httpx.WriteJSON(w, http.StatusOK, openapi.Document())
}

func (a *API) serveMetrics(w http.ResponseWriter, r *http.Request) {
	switch _, err := a.admit(route.Metrics, r); {
	case err == nil:
		a.Metrics.ServeHTTP(w, r)
	case errors.Is(err, agora.ErrUnavailable):
		// The token could not be looked up, so its bearer learns only what /ready tells anyone.
		metrics.ServeStoreDown(w, r)
	default:
		a.refuse(w, r, route.Metrics, err)
	}
}
