package a2a

import (
	"cmp"
	"context"
	"mime"
	"net/http"
	"strings"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/errordetails"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/httpx"
)

type rpcRequest struct {
	JSONRPC string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id"`
	Method  string         `json:"method"`
	Params  jsontext.Value `json:"params"`
}

type rpcResponse struct {
	JSONRPC string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id"`
	Result  any            `json:"result,omitzero"`
	Error   *rpcError      `json:"error,omitzero"`
}

type rpcError struct {
	Code    int                   `json:"code"`
	Message string                `json:"message"`
	Data    []*errordetails.Typed `json:"data"`
}

var rpcCodes = map[error]int{
	sdk.ErrParseError:                   -32700,
	sdk.ErrInvalidRequest:               -32600,
	sdk.ErrMethodNotFound:               -32601,
	sdk.ErrInvalidParams:                -32602,
	sdk.ErrInternalError:                -32603,
	sdk.ErrServerError:                  -32000,
	sdk.ErrTaskNotFound:                 -32001,
	sdk.ErrTaskNotCancelable:            -32002,
	sdk.ErrPushNotificationNotSupported: -32003,
	sdk.ErrUnsupportedOperation:         -32004,
	sdk.ErrUnsupportedContentType:       -32005,
	sdk.ErrVersionNotSupported:          -32009,
	// The specification leaves these two open; they are a2a-go's.
	sdk.ErrUnauthenticated: -31401,
	sdk.ErrUnauthorized:    -31403,
}

// rpcCall is one JSON-RPC request and its reply.
type rpcCall struct {
	caller
	w  http.ResponseWriter
	id jsontext.Value
	// padded says that the reply has begun, as HTTP 200 and white space.
	padded bool
}

func (h *handler) serveJSONRPC(w http.ResponseWriter, r *http.Request, target string) {
	c := &rpcCall{caller: caller{target: target, log: h.log}, w: w}
	var err error
	if c.store, err = h.connect(r); err == nil {
		err = c.serve(r)
	}
	if err != nil {
		c.refuse(c.explain(r.Context(), err))
	}
}

// serve answers r, or returns the error to answer with.
func (c *rpcCall) serve(r *http.Request) error {
	request, err := c.read(r)
	if err != nil {
		return err
	}
	ctx, params := r.Context(), request.Params
	switch request.Method {
	case "SendMessage":
		return invoke(ctx, params, c.sendPadded, c.reply)
	case "SendStreamingMessage":
		return invoke(ctx, params, c.sendStreamingMessage, c.stream)
	case "GetTask":
		return invoke(ctx, params, c.getTask, c.replyTask)
	case "CancelTask":
		return invoke(ctx, params, c.cancelTask, c.replyTask)
	case "SubscribeToTask":
		return invoke(ctx, params, c.subscribeToTask, c.stream)
	case "ListTasks", "GetExtendedAgentCard":
		return problemf(sdk.ErrUnsupportedOperation, "this server does not offer %s", request.Method)
	case "CreateTaskPushNotificationConfig", "GetTaskPushNotificationConfig",
		"ListTaskPushNotificationConfigs", "DeleteTaskPushNotificationConfig":
		return errNoPush
	default:
		return problemf(sdk.ErrMethodNotFound,
			"there is no method %.100q; use SendMessage, SendStreamingMessage, GetTask, CancelTask or SubscribeToTask", request.Method)
	}
}

// invoke decodes an operation's input, runs it, and sends its output.
func invoke[In, Out any](ctx context.Context, params jsontext.Value,
	operation func(context.Context, *In) (Out, error), send func(context.Context, Out) error,
) error {
	if params.Kind() != jsontext.KindBeginObject {
		return agora.Invalidf("params", "must be an object")
	}
	var in In
	if err := agora.DecodeJSON(params, &in); err != nil {
		return err
	}
	out, err := operation(ctx, &in)
	if err != nil {
		return err
	}
	return send(ctx, out)
}

// read returns the request in r's body, and keeps its id for the reply.
func (c *rpcCall) read(r *http.Request) (request rpcRequest, err error) {
	// A web page can post other types across sites without asking first.
	if !isJSON(r.Header.Get("Content-Type")) {
		return request, &problem{kind: sdk.ErrInvalidRequest, httpStatus: http.StatusUnsupportedMediaType,
			message: "Content-Type must be " + mediaJSON}
	}
	body, err := httpx.ReadBody(c.w, r, agora.MaxBodyBytes)
	if err != nil {
		return request, err
	}
	if err := agora.DecodeJSON(body, &request); err != nil {
		if !jsontext.Value(body).IsValid() {
			return request, problemf(sdk.ErrParseError, "%v", err)
		}
		return request, problemf(sdk.ErrInvalidRequest, "%v", err)
	}
	switch request.ID.Kind() {
	case jsontext.KindString, jsontext.KindNumber, jsontext.KindNull, jsontext.KindInvalid:
		c.id = request.ID
	default:
		return request, problemf(sdk.ErrInvalidRequest, "id must be a string or a number")
	}
	switch {
	case request.JSONRPC != "2.0":
		return request, problemf(sdk.ErrInvalidRequest, `jsonrpc must be "2.0"`)
	case request.Method == "":
		return request, problemf(sdk.ErrInvalidRequest, "method is required")
	}
	return request, checkVersion(r, request.Method)
}

func isJSON(contentType string) bool {
	mediaType, _, err := mime.ParseMediaType(contentType)
	return err == nil && (mediaType == mediaJSON || mediaType == "application/a2a+json")
}

// checkVersion accepts 1.0 with any patch number. By the specification no
// version means 0.3, but 1.0 clients leave it out too, and only 0.3 has a slash
// in its method names.
func checkVersion(r *http.Request, method string) error {
	const supported = string(sdk.Version)
	version := r.Header.Get(sdk.SvcParamVersion)
	if version == "" {
		version = r.URL.Query().Get(sdk.SvcParamVersion)
	}
	if version == "" && strings.Contains(method, "/") {
		version = "0.3"
	}
	if version == "" || version == supported || strings.HasPrefix(version, supported+".") {
		return nil
	}
	return problemf(sdk.ErrVersionNotSupported, "A2A version %.20q is not supported; this server speaks %s", version, supported)
}

func (c *rpcCall) sendPadded(ctx context.Context, r *sendRequest) (update, error) {
	t, err := c.sendMessage(ctx, r, c.pad)
	return update{Task: t}, err
}

// pad sends a newline, which JSON allows before a value, so that clients and
// proxies with a timeout on each read go on waiting.
func (c *rpcCall) pad() {
	if !c.padded {
		c.padded = true
		header := c.w.Header()
		header.Set("Content-Type", mediaJSON)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-cache, no-transform")
		header.Set("X-Accel-Buffering", "no")
	}
	// A caller that has gone shows as the end of the request's context.
	httpx.LimitWrite(c.w, 1)
	_, _ = c.w.Write([]byte("\n"))
	_ = http.NewResponseController(c.w).Flush()
}

func (c *rpcCall) reply(_ context.Context, u update) error {
	return c.write(http.StatusOK, c.result(u))
}

func (c *rpcCall) replyTask(_ context.Context, t *task) error {
	return c.write(http.StatusOK, c.result(t))
}

// stream opens the event stream. From here on an error is its last frame.
func (c *rpcCall) stream(ctx context.Context, f *feed) error {
	stream := httpx.NewStream(c.w)
	defer stream.Close()
	encode := func(u update) ([]byte, error) { return agora.EncodeJSON(c.result(u)) }
	if p := f.run(ctx, &frameWriter{stream: stream, encode: encode}); p != nil {
		stream.Add(0, agora.ObjectOf(c.failure(p)))
		_ = stream.Flush()
	}
	return nil
}

func (c *rpcCall) refuse(p *problem) {
	_ = c.write(cmp.Or(p.httpStatus, http.StatusOK), c.failure(p)) // a problem is only text
}

func (c *rpcCall) write(status int, response rpcResponse) error {
	if !c.padded {
		httpx.WriteJSON(c.w, status, response)
		return nil
	}
	body, err := agora.EncodeJSON(response)
	if err == nil {
		httpx.LimitWrite(c.w, len(body))
		_, _ = c.w.Write(body)
	}
	return err
}

func (c *rpcCall) result(v any) rpcResponse { return rpcResponse{JSONRPC: "2.0", ID: c.id, Result: v} }

func (c *rpcCall) failure(p *problem) rpcResponse {
	return rpcResponse{JSONRPC: "2.0", ID: c.id, Error: &rpcError{Code: rpcCodes[p.kind], Message: p.message, Data: p.details()}}
}
