package panel

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/api/route"
	"github.com/agora/agora/pkg/httpx"
)

// withheld are the client routes that would bring a secret into the page, or take
// one from it: an executor's claim token, or what a push's receiver is sent.
var withheld = []*route.Spec{
	route.MergeBegin.Spec, route.MergeFinish.Spec, route.PushCheck.Spec, route.PushSet.Spec, route.PushList.Spec, route.PushDelete.Spec,
}

func carried(spec *route.Spec) bool {
	return spec.Scope == agora.ScopeClient && spec.Call != nil && !slices.Contains(withheld, spec)
}

// relay makes REST calls for a page that has no token.
type relay struct {
	store   func() agora.Service
	explain func(error) string
	routes  *http.ServeMux
}

// Relay returns the handler of a body {method, path, body}, which names a REST
// call by its path and query below /api/. It makes only calls of the client scope,
// however much more store's token may do, and ends a call when its request ends.
//
// It answers with the store's status, and {ok, value} or {ok, error}. The error is
// the store's, in the words that explain gives it. The caller guards the handler.
func Relay(store func() agora.Service, explain func(error) string) http.Handler {
	r := &relay{store, explain, http.NewServeMux()}
	for _, spec := range route.All() {
		r.routes.HandleFunc(spec.Pattern(), func(w http.ResponseWriter, call *http.Request) { r.forward(w, call, spec) })
	}
	r.routes.HandleFunc("/", func(w http.ResponseWriter, call *http.Request) {
		r.refuse(w, agora.Errorf(agora.ErrNotFound, "there is no route %s", agora.Clip(call.Method+" "+call.URL.EscapedPath(), 200)))
	})
	return r
}

func (r *relay) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	if call, err := unwrap(request); err != nil {
		r.refuse(w, err)
	} else {
		r.routes.ServeHTTP(w, call)
	}
}

// unwrap returns the call that a request's body describes.
func unwrap(request *http.Request) (*http.Request, error) {
	var in struct {
		Method string          `json:"method"`
		Path   string          `json:"path"`
		Body   json.RawMessage `json:"body"`
	}
	data, _ := io.ReadAll(request.Body) // the bridge has it in memory
	if err := agora.DecodeStrictJSON(data, &in); err != nil {
		return nil, err
	}
	if in.Method == "" {
		return nil, agora.Invalidf("method", "is required, such as GET")
	}
	// A mux would answer an unclean path with a redirect.
	target, err := url.ParseRequestURI("/api/" + in.Path)
	if err != nil || path.Clean(target.EscapedPath()) != target.EscapedPath() {
		return nil, agora.Invalidf("path", "must be a route below /api/, such as runtime-dispatches?limit=5")
	}
	call := &http.Request{Method: in.Method, URL: target, Body: io.NopCloser(bytes.NewReader(in.Body))}
	return call.WithContext(request.Context()), nil
}

func (r *relay) forward(w http.ResponseWriter, call *http.Request, spec *route.Spec) {
	if !carried(spec) {
		r.refuse(w, agora.Errorf(agora.ErrForbidden, "DSH does not carry %s; use the dashboard or the agora command", spec.Pattern()))
		return
	}
	out, err := spec.Call(call.Context(), r.store(), func(in any) error {
		if body, _ := io.ReadAll(call.Body); spec.HasBody() && len(body) > 0 {
			if err := agora.DecodeStrictJSON(body, in); err != nil {
				return err
			}
		}
		return spec.Bind(call, in)
	})
	if err != nil {
		r.refuse(w, err)
		return
	}
	httpx.WriteJSON(w, spec.Status, answer{OK: true, Value: out})
}

type answer struct {
	OK    bool         `json:"ok"`
	Value any          `json:"value,omitzero"`
	Error *agora.Error `json:"error,omitzero"`
}

func (r *relay) refuse(w http.ResponseWriter, err error) {
	refusal := *agora.Public(err)
	refusal.Message = r.explain(err)
	httpx.WriteJSON(w, httpx.Status(refusal.Code), answer{Error: &refusal})
}
