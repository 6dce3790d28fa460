package client

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"net/url"

	"github.com/agora/agora/pkg/agora"
)

func unreachable(serverURL string, cause error) error {
	if wrapped, ok := errors.AsType[*url.Error](cause); ok {
		cause = wrapped.Err
	}
	return &agora.Error{Code: agora.ErrUnavailable, Cause: cause, Message: "cannot reach the server at " + serverURL + ": " + cause.Error()}
}

// notAgora is the error for an answer that did not come from the store. It is
// retryable whatever the status, because proxies and tunnels answer with
// anything while their upstream is away, and a worker must not drop a result
// on their word.
func notAgora(serverURL string, response *http.Response) error {
	hint := "check the server URL, and any proxy in front of it"
	if location := response.Header.Get("Location"); location != "" {
		hint = "it redirects to " + agora.Clip(location, 200)
	}
	return agora.Errorf(agora.ErrUnavailable, "%s answered HTTP %d, but not as an Agora server; %s", serverURL, response.StatusCode, hint)
}

// refusal returns the error in a response that is not a success.
func refusal(serverURL string, response *http.Response) error {
	var e agora.Error
	data, err := io.ReadAll(io.LimitReader(response.Body, 64<<10))
	switch {
	case cmp.Or(err, agora.DecodeJSON(data, &e)) == nil && e.Code != "" && e.Message != "":
		return &e
	case response.StatusCode == http.StatusRequestEntityTooLarge:
		return agora.Errorf(agora.ErrTooLarge, "a proxy in front of %s refused the request as too large; raise its body limit to %d MiB",
			serverURL, agora.MaxWorkerBodyBytes>>20)
	}
	return notAgora(serverURL, response)
}
