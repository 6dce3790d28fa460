package api

import (
	"net/http"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/api/route"
	"github.com/agora/agora/pkg/httpx"
	"github.com/agora/agora/pkg/hub"
)

// errNotReady is the same whatever the cause, since anyone may ask.
var errNotReady error = agora.Errorf(agora.ErrUnavailable, "the server cannot use its database; its log has the cause")

func (a *API) serveReady(w http.ResponseWriter, _ *http.Request, spec *route.Spec, _ *hub.Caller) error {
	w.Header().Set("Cache-Control", "no-store")
	if a.Ready() != nil {
		return errNotReady
	}
	httpx.WriteJSON(w, spec.Status, route.Readiness{Status: "ready"})
	return nil
}
