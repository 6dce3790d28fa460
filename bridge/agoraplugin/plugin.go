// Package agoraplugin is Agora's plugin for DeepSeek Harness (DSH). It makes DSH
// a node, and gives it the tool agora_task, the /agora command, the Host API
// and a panel.
//
// The operations are those of package action, and the worker is package node.
// This package adds what only DSH has: its config row, its routes and the chat
// services of other plugins.
package agoraplugin

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"

	"github.com/agora/agora/bridge"
	"github.com/agora/agora/bridge/agoraplugin/dshruntime"
	"github.com/agora/agora/bridge/agoraplugin/extensions"
	"github.com/agora/agora/bridge/agoraplugin/panel"
	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/client"
	"github.com/agora/agora/pkg/logs"
)

const (
	packageName        = "dsh-agora-plugin"
	rowID              = "agora"
	defaultCommandName = "agora"
)

// plugin is the state of one run of the program. What Setup sets never changes.
type plugin struct {
	host   *bridge.Host
	config rowConfig
	log    *slog.Logger
	server server
	// store is the client that the tool, the command and the Host API act as.
	store      *client.Client
	extensions *extensions.Registry

	worker   atomic.Pointer[worker] // nil until the node is first started
	services atomic.Pointer[chatServices]
	events   eventResults
	running  dshruntime.Running
	cache    action.Cache
}

// New returns the plugin, to generate its package or to serve it once.
func New() *bridge.Plugin {
	p := new(plugin)
	row := bridge.NewConfig(defaultConfig())
	return &bridge.Plugin{
		Package:     packageName,
		ID:          rowID,
		Version:     agora.Release(),
		Title:       "Agora",
		Description: "Makes DSH an Agora node, and lets it hand work to other agents.",
		Fix:         "run `agora bridge install --profile $PROFILE`",
		Config:      row,
		Tools:       []bridge.Tool{p.tool()},
		Commands:    []bridge.Command{p.command()},
		Routes:      []bridge.Route{p.hostAPI(), panel.Files()},
		Panels:      []bridge.Panel{panel.Launcher()},
		Modules:     extensions.Modules(),
		Setup:       func(_ context.Context, host *bridge.Host) error { return p.setup(host, row.Get()) },
		Start:       p.start,
	}
}

// setup contacts no server, so DSH boots as quickly whether or not there is one.
func (p *plugin) setup(host *bridge.Host, row rowConfig) (err error) {
	p.host, p.log = host, logs.Throttled(slog.New(slog.NewTextHandler(os.Stderr, nil))).With("plugin", packageName)
	p.services.Store(new(noChatServices()))
	if p.config, err = row.withEnvironment(); err != nil {
		return err
	}
	if p.server, err = newServer(p.config); err != nil {
		return err
	}
	if p.store, err = p.server.client(); err != nil {
		return fmt.Errorf("%w; check serverUrl and apiToken in the row %s, and their variables", err, rowID)
	}
	trustPath, err := p.server.asNode.Home.TrustPath()
	if err != nil {
		return err
	}
	policy, err := p.config.ExtensionSecurity.Policy(trustPath)
	if err != nil {
		return err
	}
	p.extensions = extensions.New(host, extensions.Options{NodeID: p.config.NodeID, Policy: policy, BuiltIn: p.builtInAgents(), Logger: p.log})
	return nil
}

func (p *plugin) start(ctx context.Context, _ *bridge.Host) error {
	var loops sync.WaitGroup
	loops.Go(func() { p.watchChatServices(ctx) })
	loops.Go(func() { p.extensions.Serve(ctx) })
	if p.nodeEnabled(ctx) {
		loops.Go(func() { p.keepWorking(ctx) })
	} else {
		p.worker.Store(&worker{disabled: true})
	}
	loops.Wait()
	return nil
}

func (p *plugin) commandName() string { return cmp.Or(p.config.CommandName, defaultCommandName) }
