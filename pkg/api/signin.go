package api

import (
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/api/route"
	"github.com/agora/agora/pkg/httpx"
	"github.com/agora/agora/pkg/hub"
)

// AddUserCommand adds a user to the store of the default home.
const AddUserCommand = "agora dashboard users add NAME"

// HasSession reports whether r asks to be served as someone who is signed in.
// A cookie counts only on REST routes, and never beside a token.
func HasSession(r *http.Request) bool {
	return secretsOf(r).Cookie != "" && httpx.Bearer(r) == "" && strings.HasPrefix(r.URL.EscapedPath(), "/api/")
}

func secretsOf(r *http.Request) hub.Secrets {
	cookie, err := r.Cookie(route.SessionCookie)
	if err != nil {
		return hub.Secrets{}
	}
	return hub.Secrets{Cookie: cookie.Value, Proof: r.Header.Get(route.ProofHeader)}
}

// Human returns the hub for the person whose session r carries.
func (a *API) Human(r *http.Request) (*hub.Caller, error) {
	if err := a.checkOrigin(r); err != nil {
		return nil, err
	}
	_, caller, err := a.Hub.SignedIn(r.Context(), secretsOf(r))
	return caller, err
}

// checkOrigin refuses a change that another origin's page asks for. SameSite
// does not: to a cookie, another port or subdomain is the same site.
func (a *API) checkOrigin(r *http.Request) error {
	var protection http.CrossOriginProtection
	if public, err := url.Parse(a.PublicURL); err == nil && public.Host != "" {
		_ = protection.AddTrustedOrigin(public.Scheme + "://" + public.Host) // it has just those parts
	}
	if protection.Check(r) != nil {
		return agora.Errorf(agora.ErrForbidden, "a session works only from this server's own pages; behind a proxy, set the server's public URL")
	}
	return nil
}

// setCookie deletes the cookie if maxAge is negative.
func (a *API) setCookie(w http.ResponseWriter, r *http.Request, value string, maxAge int) {
	// A server with an https public URL may still be opened on its own machine, by plain http.
	secure := strings.HasPrefix(httpx.BaseURL(r, ""), "https:") || strings.HasPrefix(r.Header.Get("Origin"), "https:") ||
		strings.HasPrefix(a.PublicURL, "https:") && !httpx.IsDirectLoopback(r)
	http.SetCookie(w, &http.Cookie{
		Name: route.SessionCookie, Value: value, Path: "/", MaxAge: maxAge, HttpOnly: true, Secure: secure, SameSite: http.SameSiteStrictMode,
	})
}

// sessionHandler serves one of the routes that start, show and end a session.
func (a *API) sessionHandler(spec *route.Spec, answer func(http.ResponseWriter, *http.Request) (any, error)) http.HandlerFunc {
	return a.handler(spec, func(w http.ResponseWriter, r *http.Request, _ *route.Spec, _ *hub.Caller) error {
		w.Header().Set("Cache-Control", "no-store")
		if err := a.checkOrigin(r); err != nil {
			return err
		}
		out, err := answer(w, r)
		if err == nil {
			httpx.WriteJSON(w, spec.Status, out)
		}
		return err
	})
}

func (a *API) signIn(w http.ResponseWriter, r *http.Request) (any, error) {
	var p agora.SignInParams
	if err := decodeBody(w, r, route.SignIn, &p); err != nil {
		return nil, err
	}
	source := httpx.Source(r)
	in, secrets, err := a.Hub.SignIn(r.Context(), p, source)
	if err == nil {
		a.setCookie(w, r, secrets.Cookie, int(a.Hub.SignInLife().Seconds()))
	} else if errors.Is(err, agora.ErrNoToken) {
		a.Logger.Warn("a sign-in failed", "from", source) // no name: people type their password there
	}
	return in, err
}

func (a *API) setup(w http.ResponseWriter, r *http.Request) (any, error) {
	var p agora.SetupParams
	if err := decodeBody(w, r, route.Setup, &p); err != nil {
		return nil, err
	}
	in, secrets, err := a.Hub.Setup(r.Context(), p, httpx.Source(r))
	if err == nil {
		a.setCookie(w, r, secrets.Cookie, int(a.Hub.SignInLife().Seconds()))
	}
	return in, err
}

func (a *API) signOut(w http.ResponseWriter, r *http.Request) (any, error) {
	err := a.Hub.SignOut(r.Context(), secretsOf(r))
	if err == nil {
		a.setCookie(w, r, "", -1)
	}
	return agora.SignedOut{OK: true}, err
}

func (a *API) signInState(_ http.ResponseWriter, r *http.Request) (any, error) {
	user, _, err := a.Hub.SignedIn(r.Context(), secretsOf(r))
	state := agora.SignInState{Authenticated: err == nil, Method: agora.SignInMethod, Username: user.Username, Role: user.Role}
	if !errors.Is(err, agora.ErrNoToken) {
		state.ServerURL = a.Hub.URL()
		return state, err
	}
	admins, err := a.Hub.Users().Admins(r.Context())
	switch {
	case len(admins) > 0:
	case httpx.IsDirectLoopback(r):
		state.SetupCommand = a.SetupCommand
	default:
		state.SetupCommand = AddUserCommand
	}
	return state, err
}
