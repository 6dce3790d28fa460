// Package a2a serves Agora's dispatches as A2A tasks.
//
// A task is a dispatch and a stream is a reader of its event log, so the
// handler keeps no state: any number of them may serve one store, and a task
// outlives them all. [NewHandler] serves the agent card, A2A 1.0 over JSON-RPC
// and HTTP+JSON, and A2A 0.3 over JSON-RPC.
package a2a

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"slices"
	"strings"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/httpx"
)

// Store is the part of [agora.Service] that A2A uses, acting for one caller.
// The service of a server in this process (pkg/server) is one, and so is a REST
// client (pkg/client). The store sends the push notifications itself.
type Store interface {
	agora.Follower
	TargetList(context.Context, agora.Page) (agora.TargetList, error)
	DispatchCreate(context.Context, agora.DispatchCreateParams) (agora.Dispatch, error)
	DispatchGet(context.Context, agora.DispatchGetParams) (agora.Dispatch, error)
	DispatchSearch(context.Context, agora.DispatchSearchParams) (agora.DispatchMatches, error)
	DispatchReply(context.Context, agora.DispatchReplyParams) (agora.Replied, error)
	DispatchCancel(context.Context, agora.DispatchCancelParams) (agora.Dispatch, error)
	PushCheck(context.Context, agora.PushCheckParams) (agora.None, error)
	PushSet(context.Context, agora.PushSetParams) (agora.Push, error)
	PushList(context.Context, agora.IDParams) (agora.PushList, error)
	PushDelete(context.Context, agora.PushDeleteParams) (agora.None, error)
}

// Options adjusts a handler. A nil *Options gives the defaults.
type Options struct {
	// PublicURL is the address that cards advertise. By default it is the
	// address that the request for the card was sent to.
	PublicURL string
	// Logger receives the errors that callers are not shown. Default [slog.Default].
	Logger *slog.Logger
}

type handler struct {
	connect   func(*http.Request) (Store, error)
	publicURL string
	log       *slog.Logger
}

// NewHandler returns the A2A server, to be mounted at "/". For each call,
// connect returns the store as the request's bearer sees it, or an error such
// as [agora.ErrNoToken]. The cards are public, and never call it.
//
// Streams and blocking calls last until their task or their request's context
// ends, so a server cancels those contexts when it shuts down. Checking Host
// and Origin is left to [httpx.Guard].
func NewHandler(connect func(*http.Request) (Store, error), opts *Options) http.Handler {
	opts = cmp.Or(opts, &Options{})
	h := &handler{connect: connect, publicURL: opts.PublicURL, log: cmp.Or(opts.Logger, slog.Default())}
	card := serve(h.serveCard, http.MethodGet, http.MethodHead)
	oldCard := serve(h.serveLegacyCard, http.MethodGet, http.MethodHead)
	rpc := serve(h.serveJSONRPC, http.MethodPost)

	const oneTarget = "/agents/{node}/{agent}"
	mux := http.NewServeMux()
	for _, base := range []string{"", oneTarget} {
		mux.Handle(base+rpcPath, rpc)
		for _, root := range []string{base, base + rpcPath} {
			depth := strings.Count(root, "/")
			mux.Handle(root+cardPath, card)
			mux.Handle(root+cardPath+"/{$}", card)
			mux.Handle(root+legacyCardPath, oldCard)
			mux.Handle(root+"/{$}", rpc)
			mux.Handle(root+"/", serve(func(w http.ResponseWriter, r *http.Request, target string) {
				h.serveHTTPJSON(w, r, target, depth)
			}))
		}
	}
	mux.Handle(oneTarget, rpc)
	// a2a-go takes any URL that has a path for the address of the card itself.
	mux.Handle("GET "+oneTarget, card)
	mux.Handle("GET "+oneTarget+"/{$}", card)
	return mux
}

const (
	cardPath       = "/.well-known/agent-card.json"
	legacyCardPath = "/.well-known/agent.json"
	rpcPath        = "/a2a"

	// These are for callers who came to the wrong address.
	targetAddress = "/agents/<node>/<agent>/"
	mcpAddress    = "`agora start` serves MCP at /mcp"
)

// serve checks a request's method, if any are given, and hands next the target
// that its path names, or "" at the root.
func serve(next func(w http.ResponseWriter, r *http.Request, target string), methods ...string) http.HandlerFunc {
	allow := strings.Join(methods, ", ")
	return func(w http.ResponseWriter, r *http.Request) {
		var target string
		if node, agent := r.PathValue("node"), r.PathValue("agent"); node != "" {
			if agora.CheckName("node", node) != nil || agora.CheckAgentRef("agent", agent) != nil {
				serveNotFound(w, r)
				return
			}
			target = agora.TargetRef(node, agent)
		}
		if methods != nil && !slices.Contains(methods, r.Method) {
			w.Header().Set("Allow", allow)
			httpx.WriteJSON(w, http.StatusMethodNotAllowed,
				agora.Errorf(agora.ErrInvalid, "this A2A address takes %s; GET %s describes the agent", allow, cardPath))
			return
		}
		next(w, r, target)
	}
}

func serveNotFound(w http.ResponseWriter, r *http.Request) {
	httpx.WriteError(w, agora.Errorf(agora.ErrNotFound, "nothing is served at %.200q; the A2A card is at %s, each agent is at %s, and %s",
		r.URL.Path, cardPath, targetAddress, mcpAddress))
}
