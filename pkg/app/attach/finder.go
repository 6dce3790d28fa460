package attach

import (
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/client"
	"github.com/agora/agora/pkg/config"
)

// finder keeps a client pointed at the home's server as that comes and goes.
type finder struct {
	opts  Options
	named http.RoundTripper // to a server that is not the home's

	mu   sync.Mutex
	last *way
}

// way is how to reach one server.
type way struct {
	client.Endpoint
	server    config.Running // zero if it is not the home's
	transport http.RoundTripper
}

// locate starts afresh, because the client asks only when in doubt.
func (f *finder) locate(ctx context.Context) (client.Endpoint, error) {
	w, err := f.find(ctx, true)
	if err != nil {
		return client.Endpoint{}, err
	}
	return w.Endpoint, nil
}

// RoundTrip looks at the home before every request. The client learns of a
// restart only from a failure, and by then the old port may be someone else's.
func (f *finder) RoundTrip(r *http.Request) (*http.Response, error) {
	w, err := f.find(r.Context(), false)
	var base *url.URL
	if err == nil {
		base, err = url.Parse(w.URL)
	}
	if err != nil {
		if r.Body != nil {
			r.Body.Close()
		}
		return nil, err
	}
	r = r.Clone(r.Context())
	r.URL.Scheme, r.URL.Host, r.Host = base.Scheme, base.Host, base.Host
	if r.Header.Del("Authorization"); w.Token != "" {
		r.Header.Set("Authorization", "Bearer "+w.Token)
	}
	return w.transport.RoundTrip(r)
}

func (f *finder) find(ctx context.Context, afresh bool) (*way, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	server, err := f.opts.Home.Running()
	switch named := strings.TrimRight(f.opts.ServerURL, "/"); {
	case named != "" && named != server.URL:
		return &way{Endpoint: client.Endpoint{URL: named}, transport: f.named}, nil
	case errors.Is(err, config.ErrNotRunning):
		return nil, &agora.Error{Code: agora.ErrUnavailable, Cause: err,
			Message: "no Agora server is running for " + f.opts.Home.Dir + "; start one with: " + f.opts.StartCommand}
	case err != nil:
		return nil, shown(err)
	}
	w := &way{Endpoint: client.Endpoint{URL: server.URL, Token: f.opts.Token}, server: server}
	switch same := f.last != nil && f.last.server == server; {
	case same && !afresh:
		return f.last, nil
	case same:
		w.transport = f.last.transport
	default:
		w.transport = pinned(server.Certificate)
	}
	if w.Token == "" {
		if w.Token, err = f.homeToken(ctx, w); err != nil {
			return nil, shown(err)
		}
	}
	f.last = w
	return w, nil
}

// shown keeps a fault in the user's own home from being hidden as an internal error.
func shown(err error) error {
	if _, ok := errors.AsType[*agora.Error](err); ok {
		return err
	}
	return &agora.Error{Code: agora.ErrInvalid, Message: err.Error(), Cause: err}
}

// pinned returns a transport to a server on this machine, which must show the very
// certificate that it recorded. That holds whoever signed it, for whatever name.
func pinned(fingerprint string) *http.Transport {
	transport := client.NewTransport()
	transport.Proxy = nil
	transport.TLSClientConfig = &tls.Config{
		InsecureSkipVerify: true, // VerifyConnection is stricter
		VerifyConnection: func(state tls.ConnectionState) error {
			if agora.ContentHash(state.PeerCertificates[0].Raw) != fingerprint {
				return errors.New("its certificate is not the one that the home's server recorded")
			}
			return nil
		},
	}
	return transport
}
