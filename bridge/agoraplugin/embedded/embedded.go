// Package embedded is what the flavors with a store of their own have in common:
// a node whose one agent is the DSH that hosts the plugin, and a port to serve on.
package embedded

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strconv"
	"time"

	"github.com/agora/agora/bridge"
	"github.com/agora/agora/bridge/agoraplugin/dshruntime"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/app"
	"github.com/agora/agora/pkg/logs"
	"github.com/agora/agora/pkg/node"
)

// Stored work is found by these names, so they must never change.
const (
	NodeID    = app.LocalNode
	agentName = "dsh"
)

// AskConfig has the keys of the row that say how the agent's requests are decided.
// They are kept off any card, since the model's shell can reach the route behind it.
type AskConfig struct {
	Permissions  agora.Policy `json:"permissions"`
	AskTimeoutMs int64        `json:"askTimeoutMs" jsonschema:"minimum=1000,maximum=2592000000"`
}

// DefaultAskConfig leaves every request to a person.
func DefaultAskConfig() AskConfig {
	return AskConfig{AskTimeoutMs: node.DefaultAskTimeout.Milliseconds()}
}

// Validate finds what the schema cannot.
func (c AskConfig) Validate() error { return agora.CheckPolicy("permissions", c.Permissions) }

// Logger writes warnings and errors to DSH's standard error.
func Logger(packageName string) *slog.Logger {
	return logs.Throttled(slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))).With("plugin", packageName)
}

// Node returns the options of a node whose one agent works in sessions of host.
func Node(host *bridge.Host, stateDir string, asks AskConfig, agent dshruntime.Options, logger *slog.Logger) *node.Options {
	return &node.Options{
		ID: NodeID, StateDir: stateDir, Logger: logger,
		DrainTimeout: time.Nanosecond, // DSH does not wait for its agents; their work runs again at the next start
		Workspaces:   []node.Workspace{{Name: node.DefaultWorkspace, Dir: host.Cwd}},
		AskTimeout:   time.Duration(asks.AskTimeoutMs) * time.Millisecond,
		Agents: []node.Agent{{
			Agent: agora.Agent{AgentRef: agentName, Features: agent.Features()}, Permissions: asks.Permissions,
			Runtime: dshruntime.ExcuseStop(dshruntime.New(host, agent)),
		}},
	}
}

// ErrNoPort means that [OpenOnFirstFree] could listen on none of its ports.
var ErrNoPort = errors.New("cannot listen")

// OpenOnFirstFree calls open with the address of each port in turn, until one is free.
func OpenOnFirstFree(host string, ports []int, open func(listen string) (*app.App, error)) (*app.App, error) {
	var taken *net.OpError
	for _, port := range ports {
		opened, err := open(net.JoinHostPort(host, strconv.Itoa(port)))
		if !errors.As(err, &taken) {
			return opened, err
		}
	}
	return nil, fmt.Errorf("%w on %s at any of the ports %v (%w)", ErrNoPort, host, ports, taken.Err)
}
