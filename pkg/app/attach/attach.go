// Package attach connects a program to its server: the one that is named, or
// else the one that is running for the home.
//
// A token from the home goes only to the address that the home's live server
// recorded. It never goes to a default port, to an address that a dead server
// left, or to another server that is named.
package attach

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"time"

	"github.com/agora/agora/pkg/client"
	"github.com/agora/agora/pkg/config"
)

// Options says which server to talk to, and as whom.
type Options struct {
	Home config.Home
	// ServerURL names a server. Empty means the home's.
	ServerURL string
	// Token is sent to that server. If it is empty, the home's own server gets a
	// token from the home, and any other gets none.
	Token string
	// AsClient makes the token from the home that of a client with this name,
	// not the admin's. It is issued on first use and kept in the home.
	AsClient string
	// AsNode does the same with a credential for the node of this id.
	AsNode string
	// CACert is a PEM file of certificates to trust beside the system's.
	CACert string
	// Timeout is that of [client.Options].
	Timeout time.Duration
	// StartCommand is what to tell a user to run when the home has no server.
	StartCommand string
}

// FromEnv returns the options that the environment gives.
func FromEnv(home config.Home) Options {
	return Options{
		Home:         home,
		ServerURL:    config.Env(config.EnvServerURL),
		Token:        config.Env(config.EnvAPIToken),
		CACert:       config.Env(config.EnvCACert),
		StartCommand: "agora start",
	}
}

// Client returns a client, without contacting a server. While the home has none,
// requests are [agora.ErrUnavailable]; they reach the next one wherever it listens.
func Client(opts Options) (*client.Client, error) {
	named, err := trusting(opts.CACert)
	if err != nil {
		return nil, err
	}
	if opts.ServerURL != "" {
		direct, err := client.New(opts.ServerURL, opts.Token, opts.timed(named))
		if err != nil || opts.Token != "" {
			return direct, err
		}
	}
	f := &finder{opts: opts, named: named}
	return client.NewDynamic(f.locate, opts.timed(f)), nil
}

// Bearers returns a way to call the named server with any caller's token, over
// one pool of connections. It never uses a token from the home.
func Bearers(opts Options) (func(token string) (*client.Client, error), error) {
	transport, err := trusting(opts.CACert)
	if err != nil {
		return nil, err
	}
	as := func(token string) (*client.Client, error) { return client.New(opts.ServerURL, token, over(transport)) }
	_, err = as("")
	return as, err
}

func (o Options) timed(transport http.RoundTripper) *client.Options {
	opts := over(transport)
	opts.Timeout = o.Timeout
	return opts
}

func over(transport http.RoundTripper) *client.Options {
	return &client.Options{HTTPClient: &http.Client{Transport: transport}}
}

// trusting returns a transport that also trusts the certificates in a file, if one is named.
func trusting(caCert string) (*http.Transport, error) {
	transport := client.NewTransport()
	if caCert == "" {
		return transport, nil
	}
	roots, err := config.Roots(caCert)
	if err != nil {
		return nil, fmt.Errorf("read the CA certificate: %w", err)
	}
	transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	return transport, nil
}
