package client

import (
	"context"
	"errors"
	"net/http"
	"time"
)

var errSilent = errors.New("it has stopped answering")

// liveBody is a response body that gives up when the server falls silent. A
// dead link often sends no reset, and a stream has no total timeout.
type liveBody struct {
	serverURL string
	response  *http.Response
	timer     *time.Timer
	cancel    context.CancelCauseFunc
}

// watchSilence returns the context for a request whose headers must arrive within first.
func watchSilence(ctx context.Context, serverURL string, first time.Duration) (context.Context, *liveBody) {
	ctx, cancel := context.WithCancelCause(ctx)
	return ctx, &liveBody{serverURL: serverURL, cancel: cancel, timer: time.AfterFunc(first, func() { cancel(errSilent) })}
}

// Read counts only the time spent waiting, so a slow consumer is not silence.
func (b *liveBody) Read(p []byte) (int, error) {
	b.timer.Reset(silenceLimit)
	defer b.timer.Stop()
	return b.response.Body.Read(p)
}

func (b *liveBody) Close() {
	b.timer.Stop()
	if b.response != nil {
		b.response.Body.Close()
	}
	b.cancel(nil)
}
