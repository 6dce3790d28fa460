package httpx

import (
	"context"
	"net/http"
)

// Detacher is a server's offer to carry a stream on after its handler has returned.
type Detacher interface {
	// Detach sends w's header with status 200, and starts write on a goroutine
	// of its own. If it reports false, the stream is still the handler's to write.
	Detach(w http.ResponseWriter, r *http.Request, write func(context.Context, http.ResponseWriter)) bool
}

type detacherKey struct{}

// WithDetacher returns r with an offer that [ServeStream] will take up.
func WithDetacher(r *http.Request, d Detacher) *http.Request {
	return r.WithContext(context.WithValue(r.Context(), detacherKey{}, d))
}
