package gac

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/agora/agora/bridge"
	"github.com/agora/agora/bridge/agoraplugin/dshruntime"
	"github.com/agora/agora/bridge/agoraplugin/embedded"
	"github.com/agora/agora/bridge/agoraplugin/gac/guard"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/app"
	"github.com/agora/agora/pkg/app/attach"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/dashboard"
)

// Operations and tasks belong to this client, so its name must never change.
const clientName = "gac"

const (
	loopback       = "127.0.0.1"
	portFile       = "port"
	credentialFile = "credential"
)

// server is the embedded app, with its home taken and its port bound.
type server struct {
	home    config.Home
	tenancy *config.Tenancy
	app     *app.App
	// store acts as the client, which is all that a model ever drives.
	store agora.Service
}

func openServer(ctx context.Context, host *bridge.Host, row rowConfig, guard *guard.Guard, logger *slog.Logger) (*server, error) {
	s := &server{home: homeOf(host.Home, host.Profile)}
	if other, err := s.home.Running(); err == nil {
		return nil, fmt.Errorf("another DSH governs changes for this profile (process %d); this one takes over when that has stopped", other.PID)
	}
	// The model's shell can read the home and DSH's environment. An admin token in
	// either would let it join as the node and write a step's result.
	err := os.Unsetenv(config.EnvAPIToken)
	if err == nil {
		s.tenancy, err = s.home.Occupy(&config.Settings{APIAuth: config.APIAuth{Token: rand.Text() + rand.Text()}})
	}
	if err != nil {
		return nil, err
	}

	worker := embedded.Node(host, s.stateDir(), row.AskConfig, dshruntime.Options{
		BarePrompt: true, Guard: guard,
		Settings: func() dshruntime.Settings { return dshruntime.Settings{Provider: row.Provider, Model: row.Model} },
	}, logger)
	worker.AnyProject = true // the user opens sessions where they like
	s.app, err = embedded.OpenOnFirstFree(loopback, s.ports(row), func(listen string) (*app.App, error) {
		s.tenancy.Server.Listen = listen
		return app.Open(ctx, s.tenancy.Server, worker, logger)
	})
	if errors.Is(err, embedded.ErrNoPort) {
		err = fmt.Errorf("%w; set port to another, or unset it", err)
	}
	if err == nil {
		s.store = s.app.As(agora.Principal{Name: agora.ClientName(clientName), Scopes: []agora.Scope{agora.ScopeClient}})
		err = errors.Join(s.keepPort(), s.keepClientToken(ctx))
	}
	return s, err // the program ends after an error, which frees the home
}

func (s *server) stateDir() string { return s.home.NodeDir(embedded.NodeID) }

func (s *server) dashboardURL() string { return s.app.URL() + dashboard.Path }

// ports puts that of the last start first, so that bookmarks and links go on working.
func (s *server) ports(row rowConfig) []int {
	if row.Port != nil {
		return []int{*row.Port}
	}
	kept, _ := s.home.Secret(portFile)
	last, _ := strconv.ParseUint(kept, 10, 16) // without one, any port will do
	return []int{int(last), 0}
}

func (s *server) keepPort() error {
	address, err := url.Parse(s.app.URL())
	if err == nil {
		_, err = s.home.UpdateSecret(portFile, func(string) (string, error) { return address.Port(), nil })
	}
	return err
}

// keepClientToken puts the client's token where commands look for the admin's.
func (s *server) keepClientToken(ctx context.Context) error {
	admin := s.app.As(agora.Admin())
	known, err := attach.Credentials(ctx, admin, "")
	if err != nil {
		return err
	}
	kept, err := s.home.UpdateSecret(credentialFile, func(kept string) (string, error) {
		if slices.ContainsFunc(known, func(c agora.Credential) bool { return strings.HasPrefix(kept, c.ID+" ") }) {
			return kept, nil
		}
		issued, err := admin.CredentialIssue(ctx, agora.CredentialIssueParams{Client: clientName, Label: "for commands on this machine"})
		return issued.Credential.ID + " " + issued.Token, err
	})
	if _, token, _ := strings.Cut(kept, " "); err == nil {
		_, err = s.home.UpdateSecret(config.AdminTokenFile, func(string) (string, error) { return token, nil })
	}
	return err
}

func (s *server) run(ctx context.Context) error {
	defer s.tenancy.Close()
	return s.app.Run(ctx, func() error { return s.tenancy.Publish(s.app.URL()) })
}
