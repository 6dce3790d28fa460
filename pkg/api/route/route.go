// Package route is the table of REST routes. The server, the client and the
// test of who may call what are all derived from it.
package route

import (
	"context"
	"net/http"
	"reflect"
	"strings"

	"github.com/agora/agora/pkg/agora"
)

// Anyone is the scope of a route that needs no token, and AnyToken of one that
// any valid token may call.
const (
	Anyone   agora.Scope = "anyone"
	AnyToken agora.Scope = "any token"
)

// Spec describes a route.
type Spec struct {
	Method, Path string
	Summary      string
	Scope        agora.Scope
	Status       int   // of success; default 200
	MaxBody      int64 // default agora.MaxBodyBytes
	// NeverShed routes keep leases and results alive, and are served at any load.
	NeverShed bool
	In, Out   reflect.Type
	// Call runs the operation on an input that fill has completed.
	Call func(ctx context.Context, s agora.Service, fill func(in any) error) (any, error)
}

// Pattern returns the route's [http.ServeMux] pattern.
func (s *Spec) Pattern() string { return s.Method + " " + s.Path }

// HasBody reports whether the route reads a JSON body.
func (s *Spec) HasBody() bool { return s.Method == http.MethodPost || s.Method == http.MethodPut }

// Lenient reports whether the route ignores unknown keys. Workers' routes do,
// so that a newer worker's finished job is never refused over an extra field.
func (s *Spec) Lenient() bool { return s.Scope.ForNodes() }

// Route is a [Spec] with its types.
type Route[In, Out any] struct{ *Spec }

var all []*Spec

// All returns every route that answers with one JSON value, which is all but [DispatchEvents].
func All() []*Spec { return all }

func define[In, Out any](pattern string, call func(agora.Service, context.Context, In) (Out, error), spec Spec) Route[In, Out] {
	spec.Method, spec.Path, _ = strings.Cut(pattern, " ")
	spec.In, spec.Out = reflect.TypeFor[In](), reflect.TypeFor[Out]()
	if spec.Status == 0 {
		spec.Status = http.StatusOK
	}
	if spec.MaxBody == 0 {
		spec.MaxBody = agora.MaxBodyBytes
	}
	spec.Call = func(ctx context.Context, s agora.Service, fill func(any) error) (any, error) {
		var in In
		if err := fill(&in); err != nil {
			return nil, err
		}
		out, err := call(s, ctx, in)
		return &out, err
	}
	all = append(all, &spec)
	return Route[In, Out]{&spec}
}
