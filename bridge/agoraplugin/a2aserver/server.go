package a2aserver

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/agora/agora/bridge"
	"github.com/agora/agora/bridge/agoraplugin/dshruntime"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/app"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/dashboard"
	"github.com/agora/agora/pkg/node"
	"github.com/agora/agora/pkg/store"
)

// Stored conversations are found by these names, so they must never change.
const (
	clientName = "a2a"
	nodeID     = app.LocalNode
	agentName  = "dsh"
)

const (
	tokenFile = "token"
	// retention bounds a store that no operator can reach to prune.
	retention = 30 * 24 * time.Hour
)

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

	logger := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})).With("plugin", packageName)
	worker := &node.Options{
		ID: nodeID, StateDir: filepath.Join(s.storeDir, "node"), Logger: logger,
		DrainTimeout: time.Nanosecond, // DSH does not wait for its agents; their work runs again at the next start
		Workspaces:   []node.Workspace{{Name: node.DefaultWorkspace, Dir: host.Cwd}},
		AskTimeout:   time.Duration(row.AskTimeoutMs) * time.Millisecond,
		Agents: []node.Agent{{
			Agent: agora.Agent{AgentRef: agentName, Features: dshruntime.Features()}, Permissions: row.Permissions,
			Runtime: dshruntime.ExcuseStop(dshruntime.New(host, dshruntime.Options{
				BarePrompt: true,
				Settings:   func() dshruntime.Settings { return current().agent(host) },
			})),
		}},
	}
	embedded := config.Server{
		DB: filepath.Join(s.storeDir, "store.db"), PublicURL: start.PublicURL, ContextTTL: start.contextTTL(), Retention: retention,
	}
	if start.Port != nil {
		ports = []int{*start.Port}
	}
	var taken *net.OpError
	for _, port := range ports {
		var err error
		embedded.Listen = net.JoinHostPort(start.host(), strconv.Itoa(port))
		switch s.app, err = app.OpenA2AOnly(ctx, embedded, worker, s.token, logger); {
		case err == nil:
			return s, nil
		case errors.Is(err, store.ErrInUse):
			return nil, fmt.Errorf("another DSH is using %s; stop it, or give this profile a contextMapPath of its own", s.storeDir)
		case !errors.As(err, &taken):
			return nil, err
		}
	}
	return nil, fmt.Errorf("cannot listen on %s at any of the ports %v (%w); set port or host to another", start.host(), ports, taken.Err)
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
