package mcp

import (
	"bytes"
	"encoding/json"
	"net/http"
	"slices"
	"sync/atomic"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"github.com/agora/agora/pkg/httpx"
)

// mayNotify reports whether anything may be sent for a request before its
// result. mcp-go sets up queues for each reply that could become a stream.
func mayNotify(request []byte) bool {
	return gjson.GetBytes(request, "method").Str != string(mcpgo.MethodToolsCall) ||
		gjson.GetBytes(request, "params._meta.progressToken").Exists()
}

// replyWriter is the server.HTTPResponseWriter of one request.
type replyWriter struct {
	http.ResponseWriter
	streams bool
	// structured is what holdBack took. Notifications are written by another goroutine.
	structured atomic.Pointer[json.RawMessage]
}

const (
	structuredKey = `"structuredContent":`
	standIn       = `{}`
)

// holdBack leaves a stand-in for a result's structured part, which Write puts
// back. That part is JSON already, and mcp-go would scan and copy it four times.
func (w *replyWriter) holdBack(result *mcpgo.CallToolResult) {
	if structured, ok := result.StructuredContent.(json.RawMessage); ok {
		w.structured.Store(&structured)
		result.StructuredContent = json.RawMessage(standIn)
	}
}

// Write takes one whole message.
func (w *replyWriter) Write(message []byte) (int, error) {
	whole := message
	if structured := w.structured.Load(); structured != nil {
		// Inside a string these quotes would be escaped, so this finds the member.
		if head, tail, found := bytes.Cut(message, []byte(structuredKey+standIn)); found {
			whole = slices.Concat(head, []byte(structuredKey), *structured, tail)
		}
	}
	httpx.LimitWrite(w.ResponseWriter, len(whole))
	if _, err := w.ResponseWriter.Write(whole); err != nil {
		return 0, err
	}
	return len(message), nil
}

func (w *replyWriter) CanStream() bool { return w.streams }

func (w *replyWriter) Flush() { _ = http.NewResponseController(w.ResponseWriter).Flush() }
