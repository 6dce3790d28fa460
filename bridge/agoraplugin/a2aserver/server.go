package a2aserver

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/agora/agora/bridge"
	"github.com/agora/agora/bridge/agoraplugin/dshruntime"
	"github.com/agora/agora/bridge/agoraplugin/embedded"
	"github.com/agora/agora/pkg/app"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/dashboard"
	"github.com/agora/agora/pkg/store"
)

// Stored conversations are found by this name, so it must never change.
const clientName = "a2a"

const tokenFile = "token"

// server is the embedded app, with its port bound.
type server struct {
	app      *app.App
	token    *app.SharedToken
	storeDir string
	// start has the address that is served until a restart, whatever is saved meanwhile.
	start settings
	// tokenPath holds what generatedToken returns. It is written when first needed.
	tokenPath      string
	generatedToken func() (string, error)
}

// openServer takes the first free one of ports, unless a port is set. It calls
// current again for each request and each run.
func openServer(ctx context.Context, host *bridge.Host, row rowConfig, current func() settings, ports []int) (*server, error) {
	start, data := current(), config.Home{Dir: host.DataDir}
	s := &server{start: start, storeDir: start.storeDir(host), tokenPath: data.Path(tokenFile)}
	s.generatedToken = sync.OnceValues(func() (string, error) { return keepToken(data) })
	s.token = app.NewSharedToken(clientName, func() string {
		text, _ := s.tokenText(current()) // without one nobody gets in, and the card says why
		return text
	})
	if _, err := s.tokenText(start); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(s.storeDir, 0o700); err != nil {
		return nil, fmt.Errorf("%w; set contextMapPath to a place that DSH may write", err)
	}

	logger := embedded.Logger(packageName)
	worker := embedded.Node(host, filepath.Join(s.storeDir, "node"), row.AskConfig, dshruntime.Options{
		BarePrompt: true,
		Settings:   func() dshruntime.Settings { return current().agent(host) },
	}, logger)
	served := config.Server{
		DB: filepath.Join(s.storeDir, "store.db"), PublicURL: start.PublicURL, ContextTTL: start.contextTTL(), Retention: row.retention(),
	}
	if start.Port != nil {
		ports = []int{*start.Port}
	}
	var err error
	s.app, err = embedded.OpenOnFirstFree(start.host(), ports, func(listen string) (*app.App, error) {
		served.Listen = listen
		return app.OpenA2AOnly(ctx, served, worker, s.token, logger)
	})
	switch {
	case errors.Is(err, store.ErrInUse):
		return nil, fmt.Errorf("another DSH is using %s; stop it, or give this profile a contextMapPath of its own", s.storeDir)
	case errors.Is(err, embedded.ErrNoPort):
		return nil, fmt.Errorf("%w; set port or host to another", err)
	case err != nil:
		return nil, err
	}
	return s, nil
}

// keepToken returns the token in the plugin's own file, which it fills if need be.
func keepToken(data config.Home) (token string, err error) {
	if err = os.MkdirAll(data.Dir, 0o700); err == nil {
		token, err = data.UpdateSecret(tokenFile, func(kept string) (string, error) { return cmp.Or(kept, rand.Text()+rand.Text()), nil })
	}
	if err != nil {
		return "", fmt.Errorf("cannot keep a generated token: %w; set authToken", err)
	}
	return token, nil
}

func (s *server) tokenText(now settings) (string, error) {
	chosen := now.token()
	if chosen == "" {
		return s.generatedToken()
	}
	if err := s.start.checkStrength(chosen); err != nil {
		return "", err
	}
	return chosen, nil
}

func (s *server) tokenNote(now settings) string {
	switch _, err := s.tokenText(now); {
	case err != nil:
		return "Nobody can call: " + err.Error() + "."
	case now.token() == "":
		return "No token is set, so callers need the generated one in " + s.tokenPath
	default:
		return "Callers need the token that you set."
	}
}

func (s *server) addressNote() string { return "Serving A2A at " + s.app.URL() + "/." }

func (s *server) dashboardNote() string {
	address := strings.TrimSuffix(cmp.Or(s.start.PublicURL, s.app.URL()), "/") + dashboard.Path
	return "Tool calls are approved at " + address + ". To add someone who may, run: " + s.app.AddUserCommand()
}

func (s *server) storeNote() string { return "The store is in " + s.storeDir }
