// Package httpx is the HTTP edge that REST, A2A and MCP share: bearer tokens,
// the Host and Origin checks, bounded bodies, JSON replies and event streams.
package httpx

import (
	"net/http"
	"strconv"
	"time"

	"github.com/agora/agora/pkg/agora"
)

// WriteJSON sends v as the whole reply, with the headers that its status calls for.
func WriteJSON(w http.ResponseWriter, status int, v any) {
	WriteJSONAs(w, "application/json", status, v)
}

var answerMark = []string{"1"}

// MarkAnswer sets [agora.AnswerHeader], as [WriteJSON] does by itself.
func MarkAnswer(w http.ResponseWriter) { w.Header()[agora.AnswerHeader] = answerMark }

// WriteJSONAs is [WriteJSON] for a protocol that has a media type of its own.
func WriteJSONAs(w http.ResponseWriter, mediaType string, status int, v any) {
	encoded := takeBuffer()
	defer releaseBuffer(encoded)
	if err := agora.AppendJSON(encoded, v); err != nil {
		WriteError(w, err)
		return
	}
	body := encoded.Bytes()
	header := w.Header()
	MarkAnswer(w)
	header.Set("Content-Type", mediaType)
	header.Set("Content-Length", strconv.Itoa(len(body)))
	header.Set("X-Content-Type-Options", "nosniff")
	switch status {
	case http.StatusUnauthorized:
		header.Set("WWW-Authenticate", "Bearer")
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		header.Set("Retry-After", "1")
	}
	if len(body) > 16<<10 { // a smaller one fits the socket's buffer
		LimitWrite(w, len(body))
	}
	w.WriteHeader(status)
	_, _ = w.Write(body) // a peer that has gone needs no answer
}

// writeTimeout is how long a peer may refuse bytes, on top of their [agora.TransferTime].
const writeTimeout = time.Minute

// LimitWrite drops the peer unless it takes the next size bytes in good time.
func LimitWrite(w http.ResponseWriter, size int) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTimeout + agora.TransferTime(size)))
}

// WriteError sends the public part of err as JSON, with the status of its code.
func WriteError(w http.ResponseWriter, err error) {
	public := agora.Public(err)
	WriteJSON(w, Status(public.Code), public)
}

// Status returns the REST status of an error code.
func Status(code agora.Code) int {
	switch code {
	case agora.ErrInvalid:
		return http.StatusBadRequest
	case agora.ErrTooLarge:
		return http.StatusRequestEntityTooLarge
	case agora.ErrNoToken:
		return http.StatusUnauthorized
	case agora.ErrBadToken, agora.ErrForbidden:
		return http.StatusForbidden
	case agora.ErrNotFound:
		return http.StatusNotFound
	case agora.ErrGone:
		return http.StatusGone
	case agora.ErrConflict, agora.ErrFenced, agora.ErrLate:
		return http.StatusConflict
	case agora.ErrOverloaded:
		return http.StatusTooManyRequests
	case agora.ErrUnavailable:
		return http.StatusServiceUnavailable
	default:
		return http.StatusInternalServerError
	}
}
