package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/cmd/internal/firstrun"
	"github.com/agora/agora/pkg/app"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/gcfloor"
	"github.com/agora/agora/pkg/node"
)

func (p *program) startCommand() *cobra.Command {
	settings := config.Settings{Node: app.NodeDefaults()}
	cmd := &cobra.Command{
		Use:   "start",
		Short: "Serve REST, A2A and MCP, and run the node \"local\"",
		Long: `Serve REST, A2A and MCP, and run the node "local". The first run creates the home.
Ctrl-C or SIGTERM lets running jobs finish; a second one stops them.`,
		Example: `  agora start
  agora start --agent 'claude=exec:claude -p' --workspace app=~/src/app`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return p.start(cmd, &settings) },
	}
	settings.ServerFlags(cmd.Flags())
	settings.NodeFlags(cmd.Flags())
	cmd.Flags().BoolVar(&settings.NoNode, "no-node", false, "run no agents here; only other nodes take work")
	cmd.Flags().StringVar(&settings.LocalNode, "local-node", app.LocalNode, "`ID` of this server's node; servers that share a database each need their own")
	return cmd
}

func (p *program) start(cmd *cobra.Command, settings *config.Settings) error {
	drain, abort := cli.Shutdown(cmd.Context())
	home, err := p.Load(cmd, settings)
	if err != nil {
		return err
	}
	logger := cli.Logger()
	var worker *node.Options
	if !settings.NoNode {
		if worker, err = app.NodeOptions(home, settings.LocalNode, settings.Node, logger); err != nil {
			return err
		}
		unload, err := app.LoadExtensions(drain, home, settings.Node, worker)
		if err != nil {
			return err
		}
		defer unload()
	} else if cmd.Flags().Changed("agent") || cmd.Flags().Changed("extension") {
		return cli.Usagef("--agent or --extension needs a node, and no-node is set; leave one out, or pass --no-node=false")
	}
	tenancy, err := home.Occupy(settings)
	if err != nil {
		return err
	}
	defer tenancy.Close()
	running, err := app.Open(drain, tenancy.Server, worker, logger)
	if err != nil {
		return err
	}
	defer context.AfterFunc(abort, running.Abort)()
	cli.WarnOfRisks(settings)
	url := running.URL()
	if config.IsPostgres(settings.DB) {
		_ = os.Unsetenv("PGPASSWORD") // the store has read it, and agents must not inherit it
	}
	gcfloor.Keep()
	return running.Run(drain, func() error {
		if err := tenancy.Publish(url); err != nil {
			return err
		}
		return firstrun.Announce(drain, &p.Globals, running, firstrun.Banner{
			URL: url, Settings: tenancy.Server, Text: banner(home, url, tenancy.Server, worker), Agora: invocation(home),
		})
	})
}
