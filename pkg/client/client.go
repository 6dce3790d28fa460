// Package client is the central store over REST. A [Client] implements
// [agora.Service], with the same answers and error codes as the hub itself.
//
// To send work, call [Client.DispatchCreate], read its log with [agora.Follow],
// and take [agora.Outcome.Answer] from the last event.
//
// It never retries by itself. A server that cannot be reached is
// [agora.ErrUnavailable]; see [agora.Retryable] and [agora.Follow].
package client

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/api/route"
)

// Endpoint is a server's base URL and the bearer token to send it.
type Endpoint struct{ URL, Token string }

// Options adjusts a [Client]. It may be nil.
type Options struct {
	// HTTPClient sends the requests. It must have no Timeout, which would cut
	// streams short. The default uses [NewTransport].
	HTTPClient *http.Client
	// Timeout is how long the server may take to begin an answer, beyond the wait
	// that the request asks for. The default is 40 seconds, that wait included.
	Timeout time.Duration
}

// NewTransport returns a transport that keeps enough connections for a busy node.
func NewTransport() *http.Transport {
	t := http.DefaultTransport.(*http.Transport).Clone()
	t.MaxIdleConns, t.MaxIdleConnsPerHost = 256, 256
	return t
}

var sharedTransport = sync.OnceValue(NewTransport)

// Client talks to one store. It is safe for concurrent use.
type Client struct {
	http    http.Client
	timeout time.Duration
	locate  func(context.Context) (Endpoint, error)

	mu       sync.Mutex
	endpoint *Endpoint
}

var _ agora.Service = (*Client)(nil)

// New returns a client of the server at serverURL, which `agora start` prints.
// `agora tokens issue NAME` makes a token. opts may be nil.
func New(serverURL, token string, opts *Options) (*Client, error) {
	endpoint, err := Endpoint{serverURL, token}.checked()
	if err != nil {
		return nil, err
	}
	return NewDynamic(func(context.Context) (Endpoint, error) { return endpoint, nil }, opts), nil
}

// NewDynamic returns a client of a server that may move. It calls locate before
// the first request, and again after the server was unreachable or refused the
// token. An error from locate is returned as it is.
func NewDynamic(locate func(context.Context) (Endpoint, error), opts *Options) *Client {
	c := &Client{locate: locate, http: http.Client{Transport: sharedTransport()}}
	if opts != nil {
		c.http, c.timeout = *cmp.Or(opts.HTTPClient, &c.http), opts.Timeout
	}
	// Following a redirect could turn a POST into a GET, or take the token elsewhere.
	c.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return c
}

func (e Endpoint) checked() (Endpoint, error) {
	e.URL, e.Token = strings.TrimRight(strings.TrimSpace(e.URL), "/"), strings.TrimSpace(e.Token)
	u, err := url.Parse(e.URL)
	switch {
	case err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "" || u.RawQuery != "" || u.Fragment != "" || u.User != nil:
		return e, agora.Errorf(agora.ErrInvalid, "the server URL must look like http://HOST:PORT or https://HOST, with no user name or query")
	case strings.HasSuffix(u.Path, "/api"):
		return e, agora.Errorf(agora.ErrInvalid, "the server URL must not end in /api; use %s", strings.TrimSuffix(e.URL, "/api"))
	case strings.ContainsFunc(e.Token, func(r rune) bool { return r < ' ' || r == 0x7f }):
		return e, agora.Errorf(agora.ErrInvalid, "the token holds a line break or another control character")
	}
	return e, nil
}

func (c *Client) current(ctx context.Context) (*Endpoint, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.endpoint == nil {
		endpoint, err := c.locate(ctx)
		if err == nil {
			endpoint, err = endpoint.checked()
		}
		if err != nil {
			return nil, err
		}
		c.endpoint = &endpoint
	}
	return c.endpoint, nil
}

// failed forgets the endpoint if err suggests that it is out of date, and returns err.
func (c *Client) failed(err error) error {
	if errors.Is(err, agora.ErrUnavailable) || errors.Is(err, agora.ErrBadToken) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.endpoint = nil
	}
	return err
}

// send returns the body of a successful response, which the caller must close.
func (c *Client) send(ctx context.Context, spec *route.Spec, in any) (*liveBody, error) {
	if v, ok := in.(interface{ Validate() error }); ok {
		if err := v.Validate(); err != nil {
			return nil, err
		}
	}
	var payload []byte
	if spec.HasBody() {
		var err error
		if payload, err = agora.EncodeJSON(in); err != nil {
			return nil, agora.Invalidf("body", "cannot be written as JSON: %v", err)
		}
	}
	endpoint, err := c.current(ctx)
	if err != nil {
		return nil, err
	}
	ctx, body := watchSilence(ctx, endpoint.URL, c.patience(in)+agora.TransferTime(len(payload)))
	req, err := http.NewRequestWithContext(ctx, spec.Method, endpoint.URL+spec.URL(in), bytes.NewReader(payload))
	if err != nil {
		body.Close()
		return nil, err
	}
	if payload != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	if endpoint.Token != "" {
		req.Header.Set("Authorization", "Bearer "+endpoint.Token)
	}
	if body.response, err = c.http.Do(req); err != nil { //nolint:bodyclose // body closes it
		body.Close()
		if c.timeout > 0 && errors.Is(err, errSilent) {
			err = fmt.Errorf("it did not answer within %s", c.timeout)
		}
		return nil, c.failed(unreachable(endpoint.URL, err))
	}
	if body.response.StatusCode/100 != 2 {
		defer body.Close()
		return nil, c.failed(body.refusal())
	}
	return body, nil
}

// maxAnswerBytes holds the largest answer, which is a run with the results of all its members.
const maxAnswerBytes = 256 << 20

func call[In, Out any](ctx context.Context, c *Client, r route.Route[In, Out], in In) (out Out, err error) {
	body, err := c.send(ctx, r.Spec, &in)
	if err != nil {
		return out, err
	}
	defer body.Close()
	data, err := body.readAll(maxAnswerBytes)
	if err != nil {
		return out, c.failed(err)
	}
	if !body.marked() || agora.DecodeJSON(data, &out) != nil {
		return out, c.failed(body.notAgora())
	}
	return out, nil
}
