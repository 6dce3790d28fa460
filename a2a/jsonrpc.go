package a2a

import (
	"cmp"
	"net/http"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/errordetails"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/agora/agora/pkg/agora"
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
	Code    int    `json:"code"`
	Message string `json:"message"`
	Data    any    `json:"data"`
}

// rpcCall is the JSON-RPC binding, in 1.0 and 0.3.
type rpcCall struct {
	call
	id, params jsontext.Value
	legacy     bool
}

func (h *handler) serveJSONRPC(w http.ResponseWriter, r *http.Request, target string) {
	c := &rpcCall{call: h.newCall(w, r, target, mediaJSON)}
	c.serve(c)
}

// read lets the method's name choose the dialect. By the specification no
// version means 0.3, but 1.0 clients leave it out too.
func (c *rpcCall) read() (*operation, error) {
	method, err := c.readEnvelope()
	if err != nil {
		return nil, err
	}
	if c.version != "" && c.version != currentVersion && c.version != legacyVersion {
		return nil, errVersion(c.version)
	}
	for i := range operations {
		if op := &operations[i]; method == op.method || method == op.legacyMethod {
			c.legacy = method == op.legacyMethod
			return op, nil
		}
	}
	if method == "initialize" || method == "server/discover" {
		return nil, problemf(sdk.ErrMethodNotFound, "this address speaks A2A; %s", mcpAddress)
	}
	return nil, problemf(sdk.ErrMethodNotFound, "there is no method %.100q; work starts with SendMessage, or in 0.3 with message/send", method)
}

// readEnvelope returns the request's method, and keeps its id and params.
func (c *rpcCall) readEnvelope() (string, error) {
	body, err := c.readBody()
	if err != nil {
		return "", err
	}
	var request rpcRequest
	if err := agora.DecodeJSON(body, &request); err != nil {
		if !jsontext.Value(body).IsValid() {
			return "", problemf(sdk.ErrParseError, "%v", err)
		}
		return "", problemf(sdk.ErrInvalidRequest, "%v", err)
	}
	switch request.ID.Kind() {
	case jsontext.KindString, jsontext.KindNumber, jsontext.KindNull, jsontext.KindInvalid:
		c.id, c.params = request.ID, request.Params
	default:
		return "", problemf(sdk.ErrInvalidRequest, "id must be a string or a number")
	}
	switch {
	case request.JSONRPC != "2.0":
		return "", problemf(sdk.ErrInvalidRequest, `jsonrpc must be "2.0"`)
	case request.Method == "":
		return "", problemf(sdk.ErrInvalidRequest, "method is required")
	}
	return request.Method, nil
}

func (c *rpcCall) decode(in any) error {
	params := c.params
	c.params = nil // an idle stream should not pin a long prompt
	switch kind := params.Kind(); {
	case kind == jsontext.KindInvalid, kind == jsontext.KindNull:
		return nil
	case kind != jsontext.KindBeginObject:
		return agora.Invalidf("params", "must be an object")
	case c.legacy:
		return decodeLegacy(params, in)
	default:
		return agora.DecodeJSON(params, in)
	}
}

func (c *rpcCall) result(out any) any {
	if c.legacy {
		out = legacyResult(out)
	}
	return rpcResponse{JSONRPC: "2.0", ID: c.id, Result: out}
}

func (c *rpcCall) failure(p *problem) (int, any) {
	failure := &rpcError{Code: errorCodes[p.kind].rpc, Message: p.message, Data: []*errordetails.Typed{p.info()}}
	if c.legacy || c.version == legacyVersion {
		failure.Data = p.info() // a2a-go's 0.3 client can read only an object
	}
	return cmp.Or(p.httpStatus, http.StatusOK), rpcResponse{JSONRPC: "2.0", ID: c.id, Error: failure}
}
