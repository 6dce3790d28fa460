//go:build unix

package faults

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/client"
)

// What callers count.
const (
	createRetried = "create retried"
	streamResumed = "stream resumed"
)

// caller is a client that records what it is told.
type caller struct {
	history *history
	token   string
	http    *http.Client
}

func (c caller) at(url string) *client.Client {
	return client.NewDynamic(func(context.Context) (client.Endpoint, error) {
		return client.Endpoint{URL: url, Token: c.token}, nil
	}, &client.Options{HTTPClient: c.http})
}

// insist repeats try until it succeeds. A refusal that is final goes into the trace.
func (c caller) insist(ctx context.Context, tr *trace, try func(tries int) error) {
	var backoff agora.Backoff
	for tries := 0; ; tries++ {
		err := try(tries)
		if err != nil && !agora.Retryable(err) {
			c.history.locked(func() { tr.Refusals = append(tr.Refusals, err.Error()) })
		}
		if !agora.Retryable(err) || backoff.Sleep(ctx) != nil {
			return
		}
	}
}

// send returns the job's dispatch id, or "".
func (c caller) send(ctx context.Context, tr *trace, url string) (id string) {
	c.insist(ctx, tr, func(tries int) error {
		if tries == 1 {
			c.history.count(createRetried)
		}
		d, err := c.at(url).DispatchCreate(ctx, agora.DispatchCreateParams{Request: tr.request()})
		if id = d.ID; err == nil {
			c.history.locked(func() { tr.Acks = append(tr.Acks, id) })
		}
		return err
	})
	return id
}

func (c caller) cancel(ctx context.Context, tr *trace, id, url string, after time.Duration) {
	time.Sleep(after)
	c.history.locked(func() { tr.CancelSent = true })
	c.insist(ctx, tr, func(int) error {
		d, err := c.at(url).DispatchCancel(ctx, agora.DispatchCancelParams{ID: id})
		if err == nil {
			c.history.locked(func() { tr.Cancels = append(tr.Cancels, cancellation{now(), d.Outcome}) })
		}
		return err
	})
}

// follow is one of the trace's readers, until the result. When its stream breaks it resumes at the next of urls.
func (c caller) follow(ctx context.Context, tr *trace, reader int, id string, urls ...string) {
	var last int64
	c.insist(ctx, tr, func(tries int) error {
		finished, resuming := false, last > 0
		err := c.readStream(ctx, urls[tries%len(urls)], id, last, func(f frame) {
			if resuming {
				c.history.count(streamResumed)
			}
			last, resuming, finished = f.ID, false, finished || f.Event.Type == agora.EventFinished
			c.history.locked(func() { tr.Readers[reader] = append(tr.Readers[reader], f) })
		})
		if finished {
			return nil
		} else if err == nil {
			return agora.ErrUnavailable
		}
		return err
	})
}

// readStream hands over each whole frame of one connection. It is not
// [client.Client.DispatchFollow], which would hide a gap or a repeat by asking again.
func (c caller) readStream(ctx context.Context, url, id string, after int64, take func(frame)) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url+"/api/runtime-dispatches/"+id+"/events", nil)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Header.Set("Last-Event-ID", fmt.Sprint(after))
	response, err := c.http.Do(request)
	if err != nil {
		return fmt.Errorf("%w: %w", agora.ErrUnavailable, err)
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusServiceUnavailable {
		return agora.ErrUnavailable
	} else if response.StatusCode != http.StatusOK {
		body, _ := io.ReadAll(response.Body)
		return fmt.Errorf("the stream after event %d got %s %s", after, response.Status, body)
	}
	fields := map[string]string{}
	for lines := bufio.NewReader(response.Body); ; clear(fields) {
		for line := ""; line != "\n"; {
			if line, err = lines.ReadString('\n'); err != nil {
				return nil // the frames say whether the stream was whole
			}
			name, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
			fields[name] = value
		}
		if fields["data"] == "" {
			continue // a keep-alive
		}
		f := frame{At: now()}
		f.ID, _ = strconv.ParseInt(fields["id"], 10, 64) // the checker refuses 0
		if err := agora.DecodeJSON([]byte(fields["data"]), &f.Event); err != nil {
			return err
		}
		take(f)
	}
}
