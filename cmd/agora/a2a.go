package main

import (
	"cmp"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/agora/agora/a2a"
	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/pkg/app/attach"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/logs"
	"github.com/agora/agora/pkg/server"
)

// defaultA2AListen leaves the default port to a store on the same machine.
const defaultA2AListen = "127.0.0.1:18009"

func (p *program) a2aCommand() *cobra.Command {
	settings := config.Settings{Listen: defaultA2AListen}
	var serverURL string
	cmd := &cobra.Command{
		Use:   "a2a --server URL",
		Short: "Serve A2A for a store that runs elsewhere",
		Long: `Serve A2A for a store that runs elsewhere. It holds no token and no data:
each caller's own bearer is passed on to the store.`,
		Example: "  agora a2a --server https://store.example.com --public-url https://a2a.example.com",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			opts, err := p.attachOptions()
			if err != nil {
				return err
			}
			if opts.ServerURL = cmp.Or(serverURL, opts.ServerURL); opts.ServerURL == "" {
				return cli.Usagef("name the store with --server or %s", config.EnvServerURL)
			}
			storeAs, err := attach.Bearers(opts)
			if err != nil {
				return err
			}
			if err := cli.SetLogger(settings.LogFormat, settings.LogLevel); err != nil {
				return err
			}
			logger := cli.Logger()
			relay, err := server.OpenRelay(config.Server{
				Listen: settings.Listen, PublicURL: settings.PublicURL, AllowedHosts: settings.AllowedHosts,
				TLSCert: settings.TLSCert, TLSKey: settings.TLSKey, MaxConnections: settings.MaxConnections,
			}, logger)
			if err != nil {
				return err
			}
			cli.WarnOfRisks(&settings)
			connect := func(r *http.Request) (a2a.Store, error) {
				token, err := relay.Bearer(r)
				if err != nil {
					return nil, err
				}
				return storeAs(token)
			}
			ctx, _ := cli.Shutdown(cmd.Context())
			if err := p.Print(map[string]string{"url": relay.URL()}, "Serving A2A at "+relay.URL()+" for the store at "+opts.ServerURL); err != nil {
				return err
			}
			return relay.Serve(ctx, a2a.NewHandler(connect, &a2a.Options{PublicURL: settings.PublicURL, Logger: logs.Throttled(logger)}))
		},
	}
	cmd.Flags().StringVar(&serverURL, "server", "", "`URL` of the store (default $AGORA_SERVER_URL)")
	settings.PortFlags(cmd.Flags())
	return cmd
}
