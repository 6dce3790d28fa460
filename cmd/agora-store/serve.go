package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/cmd/internal/firstrun"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/dashboard"
	"github.com/agora/agora/pkg/gcfloor"
	"github.com/agora/agora/pkg/server"
)

func serveCommand() *cobra.Command {
	var globals cli.Globals
	var settings config.Settings
	cmd := &cobra.Command{
		Use:   "agora-store",
		Short: "Run Agora's central store alone: REST and the database",
		Long: `Run Agora's central store alone: REST, the database and the dashboard, with no node, A2A or MCP.
The agora command manages it from the same home, and issues its tokens.`,
		Example: `  agora-store --home /var/lib/agora --listen 0.0.0.0:18008 --tls-cert cert.pem --tls-key key.pem
  agora node-credentials issue laptop --home /var/lib/agora`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, _ := cli.Shutdown(cmd.Context())
			home, err := globals.Load(cmd, &settings)
			if err != nil {
				return err
			}
			tenancy, err := home.Occupy(&settings)
			if err != nil {
				return err
			}
			defer tenancy.Close()
			store, err := server.Open(ctx, tenancy.Server, cli.Logger())
			if err != nil {
				return err
			}
			cli.WarnOfRisks(&settings)
			store.Handle(dashboard.Path, dashboard.Handler())
			agora := cli.Invocation{Program: []string{"agora"}, Home: home}
			if err = tenancy.Publish(store.URL()); err == nil {
				err = firstrun.Announce(ctx, &globals, store, firstrun.Banner{
					URL: store.URL(), Settings: tenancy.Server, Text: banner(agora, store.URL()), Agora: agora,
				})
			}
			if err != nil {
				return errors.Join(err, store.Close())
			}
			gcfloor.Keep()
			return store.Serve(ctx)
		},
	}
	globals.Bind(cmd)
	cmd.AddCommand(copyCommand(&globals))
	settings.ServerFlags(cmd.Flags())
	return cmd
}

func banner(agora cli.Invocation, url string) string {
	return fmt.Sprintf(`The Agora store is running at %s

Issue tokens on this machine:
  for a client  %s
  for a node    %s

People approve tool calls at %s. Add one with:
  %s
`, url, agora.Line("tokens", "issue", "my-client"), agora.Line("node-credentials", "issue", "my-node"),
		url+dashboard.Path, agora.Line("dashboard", "users", "add", "NAME"))
}
