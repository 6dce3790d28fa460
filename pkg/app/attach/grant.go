package attach

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/client"
	"github.com/agora/agora/pkg/config"
)

// Grant is a client's way into a server, to be handed to another program.
type Grant struct {
	client.Endpoint
	// Principal is whom the token stands for, as client:<name>.
	Principal string
	// InHome says that a program which attaches to the home as the same client
	// finds this server and this token by itself.
	InHome bool
	// Transport trusts the server's certificate.
	Transport http.RoundTripper
}

// GrantClient returns a working client token, never the admin's. If opts.Token is
// a client's, it is that one. Otherwise it is the token of opts.AsClient, which is
// issued once for each server and kept in the home.
func GrantClient(ctx context.Context, opts Options) (Grant, error) {
	named, err := trusting(opts.CACert)
	if err != nil {
		return Grant{}, err
	}
	h, _ := opts.holder()
	f := &finder{opts: opts, named: named}
	f.opts.AsClient = "" // the token is settled below
	w, err := f.find(ctx, true)
	if err != nil {
		return Grant{}, err
	}
	grant := Grant{Endpoint: client.Endpoint{URL: w.URL, Token: opts.Token}, Transport: w.transport}
	if opts.Token != "" {
		who, err := whoami(ctx, w, opts.Token)
		switch {
		case err != nil:
			return Grant{}, err
		case slices.Contains(who.Scopes, agora.ScopeAdmin):
		case slices.Contains(who.Scopes, agora.ScopeClient):
			grant.Principal = who.Name
			return grant, nil
		default:
			return Grant{}, agora.Errorf(agora.ErrForbidden, "%s holds the token of %s; set it to the admin's or a client's", config.EnvAPIToken, who.Name)
		}
	}
	grant.Principal, grant.InHome = agora.ClientName(opts.AsClient), w.server.URL != ""
	if !grant.InHome {
		// A file for each address, so that no server is shown another's token.
		sum := sha256.Sum256([]byte(w.URL))
		h.file = fmt.Sprintf("%s@%x.token", opts.AsClient, sum[:16])
	}
	if err := opts.Home.Create(); err != nil {
		return Grant{}, err
	}
	grant.Token, err = f.keptToken(ctx, w, h)
	return grant, err
}
