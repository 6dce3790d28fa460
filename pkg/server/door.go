package server

import (
	"net/http"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/api"
	"github.com/agora/agora/pkg/api/route"
)

// Door is a program's own way into a store that it embeds.
type Door struct {
	// Guard sees each request first, in place of the checks of Host and Origin.
	Guard func(next http.Handler) http.Handler
	// Identify names a request's sender, in place of the store's tokens. It cannot name a human.
	Identify func(*http.Request) (agora.Principal, error)
	// Handler takes the place of every route. REST is left only to people who sign in.
	Handler http.Handler
}

var errDoorNamedHuman error = agora.Errorf(agora.ErrForbidden, "only signing in makes a caller a person")

// Dedicate makes door the only way in, before Serve is called. The timeouts and
// the bounds on load still hold.
func (s *Server) Dedicate(door Door) {
	rest := s.mux
	s.door, s.mux = &door, http.NewServeMux()
	for _, spec := range []*route.Spec{route.SignIn, route.SignOut, route.SignInState} {
		s.mux.Handle(spec.Pattern(), rest)
	}
	s.mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if api.HasSession(r) {
			rest.ServeHTTP(w, r)
		} else {
			door.Handler.ServeHTTP(w, r)
		}
	})
}
