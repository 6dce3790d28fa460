package mcp

import (
	"bytes"
	"context"
	"errors"
	"net/http"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/httpx"
)

// NewHandler returns the streamable HTTP endpoint. It calls connect for every
// request, to get the store as that caller; [agora.ErrNoToken] and
// [agora.ErrBadToken] are answered with 401.
//
// It checks neither Host nor Origin: serve it behind [httpx.Guard]. It starts
// nothing that outlives a request, so there is nothing to close.
func NewHandler(connect func(*http.Request) (Store, error), opts *Options) http.Handler {
	h := &handler{connect: connect, opts: opts.withDefaults()}
	tools := newServer(h.opts, h.calling)
	h.transport = server.NewStreamableHTTPServer(tools,
		server.WithSessionIdManager(unrecordedSessions{}),
		server.WithHTTPContextFunc(func(ctx context.Context, r *http.Request) context.Context {
			return tools.WithContext(ctx, isolate(server.ClientSessionFromContext(ctx), r))
		}),
		server.WithStreamableHTTPLogger(h.opts.Logger),
	)
	return h
}

type handler struct {
	connect   func(*http.Request) (Store, error)
	opts      Options
	transport *server.StreamableHTTPServer
}

// caller travels in the context from the request to the tool.
type caller struct {
	store   Store
	request *http.Request
	reply   *replyWriter
}

type callerKey struct{}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	store, err := h.connect(r)
	if err != nil {
		h.refuse(w, err)
		return
	}
	if r.Method != http.MethodPost {
		// There is nothing to stream outside a call, and no session to delete.
		w.Header().Set("Allow", http.MethodPost)
		httpx.WriteJSON(w, http.StatusMethodNotAllowed, agora.Errorf(agora.ErrInvalid, "this is an MCP endpoint (streamable HTTP); it takes only POST"))
		return
	}
	body, err := httpx.ReadBody(w, r, agora.MaxBodyBytes)
	if err == nil {
		err = checkDepth(body)
	}
	if err != nil {
		h.refuse(w, err)
		return
	}
	offerSession(w, r)
	w.Header().Set("X-Accel-Buffering", "no")
	// mcp-go drops a result once its context has ended. A server that shuts down
	// ends the request's, and its client still needs the dispatch's id.
	ctx, cancel := linger(r.Context())
	defer cancel()
	reply := &replyWriter{ResponseWriter: w, streams: mayNotify(body)}
	ctx = context.WithValue(ctx, callerKey{}, caller{store, r, reply})
	h.transport.Handle(reply, &server.HTTPRequest{Method: r.Method, URL: r.URL, Header: r.Header, Body: body, Context: ctx})
}

// checkDepth names the cause for a body that is nested too deeply to decode,
// which mcp-go would only call invalid.
func checkDepth(body []byte) error {
	const deepestJSON = 10_000
	if bytes.Count(body, []byte("["))+bytes.Count(body, []byte("{")) <= deepestJSON {
		return nil
	}
	return agora.DecodeJSON(body, &struct{}{})
}

func (h *handler) calling(run runner) server.ToolHandlerFunc {
	return func(ctx context.Context, req mcpgo.CallToolRequest) (*mcpgo.CallToolResult, error) {
		from := ctx.Value(callerKey{}).(caller)
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(from.request.Context(), cancel)()
		result, err := run.call(ctx, from.store, h.opts, req, h.public)
		if err != nil {
			return failure(h.public(err)), nil
		}
		from.reply.holdBack(result)
		return result, nil
	}
}

func (h *handler) refuse(w http.ResponseWriter, err error) {
	if errors.Is(err, agora.ErrBadToken) {
		// REST says 403, as dsh-agora does; MCP requires 401.
		w.Header().Set("WWW-Authenticate", `Bearer error="invalid_token"`)
		httpx.WriteJSON(w, http.StatusUnauthorized, agora.Public(err))
		return
	}
	httpx.WriteError(w, h.public(err))
}

// public returns what a caller may be told about err, and logs what it hides.
func (h *handler) public(err error) error {
	public := agora.Relayed(err, func(err error) { h.opts.Logger.Warn("cannot reach the store", "error", err) })
	if public.Code == agora.ErrInternal {
		h.opts.Logger.Error("MCP request failed", "error", err, "cause", public.Cause)
	}
	return public
}
