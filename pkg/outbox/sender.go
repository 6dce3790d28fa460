// Package outbox sends the store's pushes: at least once, with retries, and only
// to addresses that a [Policy] allows. It runs in every server of a store.
package outbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/agora/agora/pkg/agora"
)

const (
	timeout = 15 * time.Second
	// lease is how long the pushes of a server that was killed stay its own.
	lease       = 2 * timeout
	maxAttempts = 20
	maxDelay    = time.Hour
	maxInFlight = 128
	// reservedEach is how many pushes a caller may have in flight even past
	// maxInFlight, so that others' receivers cannot hold up its own.
	reservedEach = 8
	// idle bounds the wait for a push that another server has left behind.
	idle = time.Minute
	// pause follows a claim that failed, or lost to another server's.
	pause = time.Second
)

// Queue is the stored outbox. The hub has the contracts.
type Queue interface {
	WatchPushes() (wake <-chan struct{}, stop func())
	ClaimPushes(ctx context.Context, limit int, reserved func(owner string) int, lease, idle time.Duration) (claimed []agora.PushAttempt, wait time.Duration, err error)
	LoadPush(context.Context, agora.PushAttempt) (to agora.PushReceiver, body []byte, err error)
	SettlePush(a agora.PushAttempt, retryIn time.Duration) error
}

type sender struct {
	queue     Queue
	transport *http.Transport
	log       *slog.Logger
}

// newTransport has no proxy, which would hide the address from the policy.
func newTransport(policy Policy) *http.Transport {
	return &http.Transport{
		DialContext:            (&net.Dialer{Timeout: timeout, Control: policy.control}).DialContext,
		TLSHandshakeTimeout:    timeout,
		MaxIdleConns:           maxInFlight,
		MaxIdleConnsPerHost:    maxInFlight,
		IdleConnTimeout:        idle,
		MaxResponseHeaderBytes: 64 << 10,
		DisableCompression:     true,
	}
}

// Run sends pushes until ctx ends. Attempts that this cuts short are tried again
// by the next server.
func Run(ctx context.Context, queue Queue, policy Policy, log *slog.Logger) {
	s := &sender{queue, newTransport(policy), log}
	defer s.transport.CloseIdleConnections()
	wake, stop := queue.WatchPushes()
	defer stop()
	inFlight, byOwner, ended := 0, map[string]int{}, make(chan string, maxInFlight)
	release := func(owner string) {
		inFlight--
		if byOwner[owner]--; byOwner[owner] == 0 {
			delete(byOwner, owner)
		}
	}
	for ctx.Err() == nil {
		claimed, wait := s.claim(ctx, maxInFlight-inFlight, func(owner string) int { return reservedEach - byOwner[owner] })
		for _, a := range claimed {
			inFlight++
			byOwner[a.Owner]++
			go func() {
				s.attempt(ctx, a)
				ended <- a.Owner
			}()
		}
		select {
		case owner := <-ended:
			for release(owner); len(ended) > 0; {
				release(<-ended)
			}
		case <-wake:
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
	for range inFlight {
		<-ended
	}
}

// claim returns the attempts that there is room for, and how long to wait before asking again.
func (s *sender) claim(ctx context.Context, room int, reserved func(string) int) ([]agora.PushAttempt, time.Duration) {
	claimed, wait, err := s.queue.ClaimPushes(ctx, room, reserved, lease, idle)
	if err != nil && !errors.Is(err, agora.ErrUnavailable) { // the server reports an outage itself
		s.log.Error("cannot read the push outbox", "error", err)
	}
	if err != nil || wait == 0 {
		wait = pause
	}
	return claimed, wait
}

func (s *sender) attempt(ctx context.Context, a agora.PushAttempt) {
	to, body, err := s.queue.LoadPush(ctx, a)
	if errors.Is(err, agora.ErrFenced) {
		return
	} else if err == nil && body != nil {
		err = s.post(ctx, to, body)
	}
	var retryIn time.Duration
	interrupted := err != nil && ctx.Err() != nil
	if interrupted {
		retryIn = time.Millisecond
	} else if err != nil && a.Number < maxAttempts {
		retryIn = delay(a.Number)
	}
	log := s.log.With("dispatch", a.DispatchID, "attempt", a.Number)
	switch unrecorded := s.queue.SettlePush(a, retryIn); {
	case unrecorded != nil:
		log.Warn("cannot record how a push went, so it will be sent again", "error", unrecorded)
	case err == nil || interrupted:
	case retryIn == 0:
		log.Error("gave up on a push", "error", err)
	default:
		log.Warn("a push failed and will be tried again", "error", err, "in", retryIn.Round(time.Second))
	}
}

// delay doubles from a second, less some jitter.
func delay(attempt int) time.Duration {
	d := min(time.Second<<(attempt-1), maxDelay)
	return d - rand.N(d/4)
}

// post makes one round trip, so it follows no redirect. Its error holds no more
// of the URL than the host, since the rest is often a secret.
func (s *sender) post(ctx context.Context, to agora.PushReceiver, body []byte) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, to.URL, bytes.NewReader(body))
	if bad, ok := errors.AsType[*url.Error](err); ok {
		return bad.Err
	} else if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "agora/"+agora.Version())
	if to.Authorization != "" {
		request.Header.Set("Authorization", to.Authorization)
	}
	if to.Token != "" {
		// Receivers know it by one name or the other, depending on their SDK.
		request.Header.Set("A2A-Notification-Token", to.Token)
		request.Header.Set("X-A2A-Notification-Token", to.Token)
	}
	response, err := s.transport.RoundTrip(request)
	if err != nil {
		return fmt.Errorf("%s: %w", request.URL.Host, err)
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 4<<10) // lets the connection be used again
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("%s answered %d", request.URL.Host, response.StatusCode)
	}
	return nil
}
