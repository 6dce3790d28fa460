package server

import (
	"net/http"

	"github.com/agora/agora/pkg/agora"
)

// Door is a program's own way into a store that it embeds.
type Door struct {
	// Guard sees each request first, in place of the checks of Host and Origin.
	Guard func(next http.Handler) http.Handler
	// Identify names a request's sender, in place of the store's tokens.
	Identify func(*http.Request) (agora.Principal, error)
	// Handler takes the place of every route, REST included.
	Handler http.Handler
}

// Dedicate makes door the only way in, before Serve is called. The timeouts and
// the bounds on load still hold.
func (s *Server) Dedicate(door Door) {
	s.door, s.mux = &door, http.NewServeMux()
	s.mux.Handle("/", door.Handler)
}
