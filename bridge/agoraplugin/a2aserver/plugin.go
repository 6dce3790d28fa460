// Package a2aserver is the plugin that makes DeepSeek Harness (DSH) an A2A
// server, with no central server to run. It embeds the store and a node with one
// agent, and takes the config of dsh-a2a-server.
package a2aserver

import (
	"context"
	"fmt"
	"os"
	"sync"
	"sync/atomic"

	"github.com/agora/agora/bridge"
	"github.com/agora/agora/pkg/agora"
)

const (
	packageName = "dsh-agora-a2a-server"
	rowID       = "a2a-server"
)

// plugin is the state of one run of the program.
type plugin struct {
	row      *bridge.Config[rowConfig]
	settings *bridge.Settings[settings]
	// server is nil until Setup has succeeded. The card is served before that.
	server atomic.Pointer[server]
}

// New returns the plugin, to generate its package or to serve it once.
func New() *bridge.Plugin {
	p := &plugin{row: bridge.NewConfig(defaultRow()), settings: bridge.NewSettings(defaultSettings())}
	p.settings.Notes = p.notes
	return &bridge.Plugin{
		Package:     packageName,
		ID:          rowID,
		Version:     agora.Release(),
		Title:       "A2A server",
		Description: "Lets other agents hand work to DSH over A2A, and watch it live.",
		Fix:         "run `agora bridge install --flavor a2a-server --profile $PROFILE`",
		Config:      p.row,
		Settings:    p.settings,
		Commands:    []bridge.Command{p.command()},
		Setup:       p.setup,
		Start:       p.start,
	}
}

func (p *plugin) setup(ctx context.Context, host *bridge.Host) error {
	opened, err := openServer(ctx, host, p.row.Get(), p.settings.Get, usualPorts)
	p.server.Store(opened)
	return err
}

func (p *plugin) start(ctx context.Context, _ *bridge.Host) error {
	s := p.server.Load()
	var watching sync.WaitGroup
	defer watching.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	watching.Go(func() {
		p.settings.Watch(ctx, func(now settings) {
			s.token.Refresh()
			s.app.SetContextTTL(now.contextTTL())
		})
	})
	return s.app.Run(ctx, func() error {
		_, _ = fmt.Fprintf(os.Stderr, "%s: %s %s\n", packageName, s.addressNote(), s.tokenNote(p.settings.Get()))
		return nil
	})
}

// notes tells the card what is in effect, which for some fields is not their value.
func (p *plugin) notes(now settings) map[string]string {
	s := p.server.Load()
	if s == nil {
		return nil
	}
	return map[string]string{"authToken": s.tokenNote(now), "port": s.addressNote(), "publicUrl": s.dashboardNote(), "contextMapPath": s.storeNote()}
}
