// Package route is the table of REST routes. The server, the client, the OpenAPI
// document and the test of who may call what are all derived from it.
package route

import (
	"cmp"
	"context"
	"net/http"
	"reflect"
	"strings"
	"sync"

	"github.com/agora/agora/pkg/agora"
)

// Anyone is the scope of a route that needs no token, and AnyToken of one that
// any valid token may call.
const (
	Anyone   agora.Scope = "anyone"
	AnyToken agora.Scope = "any token"
)

// SessionCookie holds a person's session, and ProofHeader a bound one's second secret.
const (
	SessionCookie = "agora_dashboard_session"
	ProofHeader   = "Agora-Session-Proof"
)

// The media types of answers.
const (
	JSON        = "application/json"
	EventStream = "text/event-stream" // each event's data is an Out
	Text        = "text/plain"
	Download    = "*/*" // bytes, of the type that their uploader gave
)

// Spec describes a route.
type Spec struct {
	Name         string // OpenAPI's operationId
	Method, Path string
	Summary      string
	Scope        agora.Scope
	Status       int    // of success; default 200
	Media        string // of success; default JSON
	MaxBody      int64  // default agora.MaxBodyBytes
	// NeverShed routes keep leases and results alive, and are served at any load.
	NeverShed bool
	In, Out   reflect.Type
	// Params returns the route's URL parameters.
	Params func() []Param
	// Call runs the operation on an input that fill has completed. It is nil for a
	// route that is not one call of [agora.Service].
	Call func(ctx context.Context, s agora.Service, fill func(in any) error) (any, error)
}

// Pattern returns the route's [http.ServeMux] pattern.
func (s *Spec) Pattern() string { return s.Method + " " + s.Path }

// HasBody reports whether the route reads a JSON body.
func (s *Spec) HasBody() bool { return s.Method == http.MethodPost || s.Method == http.MethodPut }

// Lenient reports whether the route ignores unknown keys. Workers' routes do,
// so that a newer worker's finished job is never refused over an extra field. So do
// tasks' routes, as dsh-agora's clients expect.
func (s *Spec) Lenient() bool { return s.Scope.ForNodes() || strings.HasPrefix(s.Path, "/api/tasks") }

// Route is a [Spec] with its types.
type Route[In, Out any] struct{ *Spec }

var all []*Spec

// All returns every route.
func All() []*Spec { return all }

// declare adds a route that the server has a handler of its own for.
func declare[In, Out any](pattern string, spec Spec) *Spec {
	spec.Method, spec.Path, _ = strings.Cut(pattern, " ")
	spec.In, spec.Out = reflect.TypeFor[In](), reflect.TypeFor[Out]()
	spec.Params = sync.OnceValue(func() []Param { return paramsOf(spec.In, spec.Path) })
	spec.Status = cmp.Or(spec.Status, http.StatusOK)
	spec.Media = cmp.Or(spec.Media, JSON)
	spec.MaxBody = cmp.Or(spec.MaxBody, agora.MaxBodyBytes)
	all = append(all, &spec)
	return &spec
}

// define adds a route that calls the service, and answers with one JSON value.
func define[In, Out any](pattern string, call func(agora.Service, context.Context, In) (Out, error), spec Spec) Route[In, Out] {
	spec.Call = func(ctx context.Context, s agora.Service, fill func(any) error) (any, error) {
		var in In
		if err := fill(&in); err != nil {
			return nil, err
		}
		out, err := call(s, ctx, in)
		return &out, err
	}
	return Route[In, Out]{declare[In, Out](pattern, spec)}
}
