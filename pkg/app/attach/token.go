package attach

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/client"
	"github.com/agora/agora/pkg/config"
)

// holder is a client or a node whose token is kept in the home.
type holder struct {
	name string
	// file holds the credential's id, a space, and the token.
	file    string
	request agora.CredentialIssueParams
	// command issues a token by hand, and variable takes it.
	command, variable string
}

func (o Options) holder() (holder, bool) {
	const label = "kept in the server's home"
	if id := o.AsNode; id != "" {
		return holder{
			name: "node " + id, file: id + ".node-token", request: agora.CredentialIssueParams{NodeID: id, Scopes: agora.NodeScopes(), Label: label},
			command: "agora node-credentials issue " + id, variable: config.EnvNodeToken,
		}, true
	}
	return holder{
		name: "client " + o.AsClient, file: o.AsClient + ".token", request: agora.CredentialIssueParams{Client: o.AsClient, Label: label},
		command: "agora tokens issue " + o.AsClient, variable: config.EnvAPIToken,
	}, o.AsClient != ""
}

// homeToken returns the home's token for its own server.
func (f *finder) homeToken(ctx context.Context, w *way) (string, error) {
	h, limited := f.opts.holder()
	if !limited {
		return f.adminToken(w)
	}
	return f.keptToken(ctx, w, h)
}

// keptToken returns the holder's token from the home, and issues it if there is none.
func (f *finder) keptToken(ctx context.Context, w *way, h holder) (string, error) {
	kept, err := f.opts.Home.UpdateSecret(h.file, func(kept string) (string, error) {
		id, token, _ := strings.Cut(kept, " ")
		if token != "" {
			if _, err := whoami(ctx, w, token); !errors.Is(err, agora.ErrBadToken) {
				return kept, err
			}
		}
		return f.issue(ctx, w, h, id)
	})
	_, token, _ := strings.Cut(kept, " ")
	return token, err
}

func (f *finder) adminToken(w *way) (string, error) {
	if f.opts.Token != "" || w.server.URL == "" || w.server.TokenFromEnv {
		return f.opts.Token, nil // the home's is not wanted, or not this server's, which will say what it needs
	}
	return f.opts.Home.StoredAdminToken()
}

func whoami(ctx context.Context, w *way, token string) (agora.Principal, error) {
	store, err := client.New(w.URL, token, over(w.transport))
	if err != nil {
		return agora.Principal{}, err
	}
	return store.Whoami(ctx, agora.None{})
}

// issue makes the holder's token. If the store knows the one before, that was
// ended on purpose and stays so; if not, the database has been replaced.
func (f *finder) issue(ctx context.Context, w *way, h holder, formerID string) (string, error) {
	adminToken, err := f.adminToken(w)
	if err != nil {
		return "", err
	}
	admin, err := client.New(w.URL, adminToken, over(w.transport))
	if err != nil {
		return "", err
	}
	known, err := Credentials(ctx, admin, h.request.NodeID)
	if errors.Is(err, agora.ErrNoToken) {
		return "", agora.Errorf(agora.ErrForbidden, "the home does not hold this server's admin token, so it cannot issue one; run `%s`, and give this program the token in %s",
			h.command, h.variable)
	}
	if err != nil {
		return "", err
	}
	if i := slices.IndexFunc(known, func(c agora.Credential) bool { return c.ID == formerID }); i >= 0 {
		return "", agora.Errorf(agora.ErrBadToken, "the token of %s is %s; to let it back in, delete %s, or give it another token in %s",
			h.name, known[i].Status, f.opts.Home.Path(h.file), h.variable)
	}
	issued, err := admin.CredentialIssue(ctx, h.request)
	return issued.Credential.ID + " " + issued.Token, err
}

// Credentials lists all of a node's credentials, or without a node all client tokens.
func Credentials(ctx context.Context, store agora.Service, nodeID string) ([]agora.Credential, error) {
	return agora.AllPages(func(page agora.Page) ([]agora.Credential, agora.Optional, error) {
		list, err := store.CredentialList(ctx, agora.CredentialListParams{NodeID: nodeID, Page: page})
		return list.Credentials, list.NextCursor, err
	})
}
