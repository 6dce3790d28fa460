// Package gac is the plugin that governs changes in DeepSeek Harness (DSH), with
// no central server to run. It embeds the store, and a node that does a task's
// steps in sessions of the same DSH.
package gac

import (
	"context"
	_ "embed"
	"errors"
	"log/slog"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/agora/agora/bridge"
	"github.com/agora/agora/bridge/agoraplugin/embedded"
	"github.com/agora/agora/bridge/agoraplugin/gac/guard"
	"github.com/agora/agora/pkg/agora"
)

const (
	packageName = "dsh-agora-gac"
	rowID       = "agora-gac"
)

var (
	//go:embed js/sessions.js
	sessionsModule string
	//go:embed js/offer.js
	offerModule string
)

// rowConfig has no card, since the model's shell can reach the route behind one.
type rowConfig struct {
	embedded.AskConfig
	// Provider and Model serve the roles for which the project names none.
	Provider string `json:"provider"`
	Model    string `json:"model"`
	// Port is the dashboard's. Unset, it is that of the last start, if that is free.
	Port *int `json:"port,omitzero" jsonschema:"minimum=0,maximum=65535"`
}

// plugin is the state of one run of the program.
type plugin struct {
	row    *bridge.Config[rowConfig]
	guard  *guard.Guard
	logger *slog.Logger

	// Setup sets the rest, before anything is called.
	*server
	host    *bridge.Host
	notices *notices

	// outcomes grow with the store's history, so they are read only when a proposal has changed.
	outcomes   []notice
	mergesRead atomic.Bool
}

// New returns the plugin, to generate its package or to serve it once.
func New() *bridge.Plugin {
	p := &plugin{row: bridge.NewConfig(rowConfig{AskConfig: embedded.DefaultAskConfig()}), guard: guard.New(), logger: embedded.Logger(packageName)}
	declared := &bridge.Plugin{
		Package:     packageName,
		ID:          rowID,
		Version:     agora.Release(),
		Title:       "Governed changes",
		Description: "Gives each change the process that its risk needs: write scopes, independent verification and real evidence.",
		Fix:         "run `agora bridge install --flavor gac --profile $PROFILE`",
		Config:      p.row,
		Tools:       p.tools(),
		Commands:    []bridge.Command{p.command()},
		Sections:    []bridge.Section{p.section()},
		Modules:     []bridge.Module{{Name: "sessions", Source: sessionsModule}, {Name: "offer", Source: offerModule}},
		Setup:       p.setup,
		Start:       p.start,
	}
	p.guard.Declare(declared)
	p.freeLeaseAfterTurns(&declared.Guards[0])
	return declared
}

func (p *plugin) setup(ctx context.Context, host *bridge.Host) (err error) {
	p.host = host
	if p.server, err = openServer(ctx, host, p.row.Get(), p.guard, p.logger); err != nil {
		return err
	}
	p.notices = newNotices(host, p.home, p.logger)
	err = p.guard.Open(ctx, host, guard.Options{Store: p.store, NodeID: embedded.NodeID, Checkouts: p.stateDir(), Logger: p.logger})
	return errors.Join(err, p.freeLeftLeases(ctx))
}

func (p *plugin) start(ctx context.Context, _ *bridge.Host) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return p.run(ctx) })
	group.Go(func() error { return p.follow(ctx) })
	return group.Wait()
}
