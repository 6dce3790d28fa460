package client

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/agora/agora/pkg/agora"
)

const checkTheWay = "check the server URL, and any proxy in front of it"

func unreachable(serverURL string, cause error) error {
	if wrapped, ok := errors.AsType[*url.Error](cause); ok {
		cause = wrapped.Err
	}
	return &agora.Error{Code: agora.ErrUnavailable, Cause: cause, Message: "cannot reach the server at " + serverURL + ": " + cause.Error()}
}

// marked reports whether the store gave the answer, and not something on the way to it.
func (b *liveBody) marked() bool { return b.response.Header.Get(agora.AnswerHeader) != "" }

// lacksOnlyTheMark reports whether the answer is JSON from something that is up.
func (b *liveBody) lacksOnlyTheMark() bool {
	isJSON := strings.HasPrefix(b.response.Header.Get("Content-Type"), "application/json")
	return !b.marked() && isJSON && b.response.StatusCode < http.StatusInternalServerError
}

// notAgora is the error for an answer that did not come from the store. It is
// retryable whatever the status, because proxies and tunnels answer with
// anything while their upstream is away, and a worker must not drop a result
// on their word.
func (b *liveBody) notAgora() error {
	hint := checkTheWay
	if location := b.response.Header.Get("Location"); location != "" {
		hint = "it redirects to " + agora.Clip(location, 200)
	} else if b.lacksOnlyTheMark() {
		hint = "the header " + agora.AnswerHeader + " is missing: check the server URL, have any proxy pass that header on, " +
			"and replace a dsh-agora 0.6 server before its nodes"
	}
	return agora.Errorf(agora.ErrUnavailable, "%s answered HTTP %d, but not as an Agora server; %s", b.serverURL, b.response.StatusCode, hint)
}

// refusal returns the error in a response that is not a success.
func (b *liveBody) refusal() error {
	var e agora.Error
	data, err := b.readAll(1 << 20)
	switch {
	case err == nil && b.marked() && agora.DecodeJSON(data, &e) == nil && slices.Contains(agora.Codes(), e.Code) && e.Message != "":
		return &e
	case b.response.StatusCode == http.StatusRequestEntityTooLarge:
		return agora.Errorf(agora.ErrTooLarge, "a proxy in front of the store refused the request as too large; raise its body limit to %d MiB",
			agora.MaxWorkerBodyBytes>>20)
	}
	return b.notAgora()
}
