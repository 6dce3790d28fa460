// Package api serves the hub over REST, as laid out in the route table.
package api

import (
	"bytes"
	"errors"
	"log/slog"
	"net/http"
	"strings"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/api/route"
	"github.com/agora/agora/pkg/httpx"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/service"
)

// API serves the routes of the table.
type API struct {
	Hub *hub.Hub
	// Authenticate says who sent a request.
	Authenticate func(*http.Request) (*hub.Caller, error)
	// Ready returns nil if the store can serve. Anyone can have it called, so it must be cheap.
	Ready   func() error
	Metrics http.Handler
	Logger  *slog.Logger
	// PublicURL may be empty.
	PublicURL string
	// SetupCommand adds the first user. Only this machine is told it, since it may name a file.
	SetupCommand string
}

// Mount adds the routes to mux. Every refusal is JSON, as dsh-agora clients
// parse the body before they look at the status.
func (a *API) Mount(mux *http.ServeMux) {
	methods := map[string][]string{}
	for _, spec := range route.All() {
		mux.Handle(spec.Pattern(), a.handlerOf(spec))
		methods[spec.Path] = append(methods[spec.Path], spec.Method)
	}

	// In one mux, a literal path with no method would conflict with a route's {id}.
	unrouted := http.NewServeMux()
	for path, allowed := range methods {
		if !strings.HasPrefix(path, "/api/") {
			mux.Handle(path, unrouted)
		}
		allow := strings.Join(allowed, ", ")
		unrouted.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Allow", allow)
			httpx.WriteJSON(w, http.StatusMethodNotAllowed, agora.Invalidf("method", "must be %s", allow))
		})
	}
	unrouted.HandleFunc("/api/", NotFound)
	mux.Handle("/api/", unrouted)
}

func (a *API) handlerOf(spec *route.Spec) http.HandlerFunc {
	switch spec {
	case route.DispatchEvents:
		return a.handler(spec, serveEvents)
	case route.ArtifactContent:
		return a.handler(spec, serveArtifact)
	case route.Ready:
		return a.serveReady
	case route.Metrics:
		return a.serveMetrics
	case route.OpenAPI:
		return serveOpenAPI
	case route.SignIn:
		return a.sessionHandler(spec, a.signIn)
	case route.Setup:
		return a.sessionHandler(spec, a.setup)
	case route.SignOut:
		return a.sessionHandler(spec, a.signOut)
	case route.SignInState:
		return a.sessionHandler(spec, a.signInState)
	default:
		return a.handler(spec, serveJSON)
	}
}

// NotFound answers a request for a route that does not exist.
func NotFound(w http.ResponseWriter, r *http.Request) {
	hint := ""
	if strings.HasPrefix(r.URL.Path, "/api/api/") {
		hint = "; the server URL must not end in /api"
	}
	httpx.WriteError(w, agora.Errorf(agora.ErrNotFound, "there is no route %s %s%s", r.Method, agora.Clip(r.URL.EscapedPath(), 200), hint))
}

// serveFunc answers a request, or returns an error before it has written anything.
type serveFunc func(http.ResponseWriter, *http.Request, *route.Spec, *hub.Caller) error

func (a *API) handler(spec *route.Spec, serve serveFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		caller, err := a.admit(spec, r)
		if err == nil {
			err = serve(w, r, spec, caller)
		}
		if err != nil {
			a.refuse(w, r, spec, err)
		}
	}
}

// refuse logs only the route and the code of a caller's mistake, since its URL
// and the error's message may quote anything that the caller sent.
func (a *API) refuse(w http.ResponseWriter, r *http.Request, spec *route.Spec, err error) {
	switch public := agora.Public(err); {
	case public.Cause == nil || errors.Is(err, r.Context().Err()):
		a.Logger.Debug("request refused", "route", spec.Name, "code", public.Code)
	case public.Code == agora.ErrUnavailable:
		a.Logger.Warn("request refused while the store is unavailable", "route", spec.Name, "error", public, "cause", public.Cause)
	default:
		a.Logger.Error("request failed", "route", spec.Name, "error", public.Cause)
	}
	httpx.WriteError(w, err)
}

// admit turns a caller away before its body is read. The hub checks again.
func (a *API) admit(spec *route.Spec, r *http.Request) (*hub.Caller, error) {
	if spec.Scope == route.Anyone {
		return a.Hub.As(agora.Principal{}), nil
	}
	caller, err := a.Authenticate(r)
	if err != nil || spec.Scope == route.AnyToken {
		return caller, err
	}
	return caller, caller.Allow(spec.Scope, r.PathValue("node"))
}

func serveJSON(w http.ResponseWriter, r *http.Request, spec *route.Spec, caller *hub.Caller) error {
	out, err := spec.Call(r.Context(), service.For(caller), func(in any) error {
		if err := decodeBody(w, r, spec, in); err != nil {
			return err
		}
		return spec.Bind(r, in)
	})
	if err == nil {
		httpx.WriteJSON(w, spec.Status, out)
	}
	return err
}

func decodeBody(w http.ResponseWriter, r *http.Request, spec *route.Spec, in any) error {
	if !spec.HasBody() {
		return nil
	}
	body, err := httpx.ReadBody(w, r, spec.MaxBody)
	switch {
	case err != nil || len(bytes.TrimSpace(body)) == 0:
		return err
	case spec.Lenient():
		if partly, ok := in.(interface{ CheckKeys([]byte) error }); ok {
			if err := partly.CheckKeys(body); err != nil {
				return err
			}
		}
		return agora.DecodeWorkerJSON(body, in)
	default:
		return agora.DecodeStrictJSON(body, in)
	}
}
