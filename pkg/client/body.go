package client

import (
	"context"
	"errors"
	"io"
	"net/http"
	"reflect"
	"time"

	"github.com/agora/agora/pkg/agora"
)

// silenceLimit is how long a server may say nothing before it counts as gone.
// It outlasts any held request and several keep-alives.
const silenceLimit = agora.MaxWait + 15*time.Second

var errSilent = errors.New("it has stopped answering")

// patience is how long the answer to a request, given as a pointer, may take to begin.
func (c *Client) patience(in any) time.Duration {
	if c.timeout <= 0 {
		return silenceLimit
	}
	if wait := reflect.ValueOf(in).Elem().FieldByName("WaitMS"); wait.IsValid() {
		return c.timeout + agora.Wait(int(wait.Int()))
	}
	return c.timeout
}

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

// readAll returns the whole body. Past maxBytes it is retryable, like all that
// cannot have come from the store.
func (b *liveBody) readAll(maxBytes int64) ([]byte, error) {
	if b.response.ContentLength <= maxBytes {
		data, err := io.ReadAll(io.LimitReader(b, maxBytes+1))
		if err != nil {
			return nil, unreachable(b.serverURL, err)
		} else if int64(len(data)) <= maxBytes {
			return data, nil
		}
	}
	return nil, agora.Errorf(agora.ErrUnavailable, "the answer of %s is larger than %d bytes; %s", b.serverURL, maxBytes, checkTheWay)
}

func (b *liveBody) Close() {
	b.timer.Stop()
	if b.response != nil {
		b.response.Body.Close()
	}
	b.cancel(nil)
}
