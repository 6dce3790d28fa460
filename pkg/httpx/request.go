package httpx

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/agora/agora/pkg/agora"
)

// Bearer returns the request's bearer token, or "".
func Bearer(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

// bodyTimeout is how long a peer may take over a body, on top of its [agora.TransferTime].
const bodyTimeout = 30 * time.Second

// ReadBody returns the request's JSON body. Past maxBytes or
// [agora.MaxBodyItems] it is [agora.ErrTooLarge], before anything is built from it.
func ReadBody(w http.ResponseWriter, r *http.Request, maxBytes int64) ([]byte, error) {
	const tooLong = "body is larger than %d bytes"
	if r.ContentLength > maxBytes {
		return nil, tooLarge(tooLong, maxBytes)
	}
	// The deadline is lifted after a good read, or it would end held requests.
	control := http.NewResponseController(w)
	expected := r.ContentLength
	if expected < 0 {
		expected = maxBytes
	}
	_ = control.SetReadDeadline(time.Now().Add(bodyTimeout + agora.TransferTime(int(expected))))
	body := bytes.NewBuffer(make([]byte, 0, min(max(r.ContentLength, 0), 1<<20)+bytes.MinRead))
	if _, err := body.ReadFrom(http.MaxBytesReader(w, r.Body, maxBytes)); err != nil {
		if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
			return nil, tooLarge(tooLong, maxBytes)
		} else if errors.Is(err, agora.ErrOverloaded) { // the server meters a body of unknown length
			return nil, err
		}
		return nil, agora.Invalidf("body", "could not be read: %v", err)
	}
	_ = control.SetReadDeadline(time.Time{})
	if hasMoreItems(body.Bytes(), agora.MaxBodyItems) {
		return nil, tooLarge("body has more than %d items in its arrays", agora.MaxBodyItems)
	}
	return body.Bytes(), nil
}

func tooLarge(format string, limit int64) error {
	return &agora.Error{Code: agora.ErrTooLarge, Field: "body", Message: fmt.Sprintf(format, limit)}
}

// hasMoreItems counts up to the first mistake in the JSON, which is its decoder's to report.
func hasMoreItems(body []byte, limit int) bool {
	// Each item follows a comma or a bracket, so nearly all bodies need no parsing.
	if len(body) <= limit || bytes.Count(body, []byte(","))+bytes.Count(body, []byte("[")) <= limit {
		return false
	}
	tokens := jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	for items := 0; items <= limit; {
		within, _ := tokens.StackIndex(tokens.StackDepth())
		token, err := tokens.ReadToken()
		if err != nil {
			return false
		}
		if within == jsontext.KindBeginArray && token.Kind() != jsontext.KindEndArray {
			items++
		}
	}
	return true
}
