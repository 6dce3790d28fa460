package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/app"
	"github.com/agora/agora/pkg/app/attach"
	"github.com/agora/agora/pkg/client"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/gcfloor"
	"github.com/agora/agora/pkg/node"
)

func (p *program) nodeCommand() *cobra.Command {
	settings := config.Settings{Node: app.NodeDefaults()}
	var id, serverURL string
	cmd := &cobra.Command{
		Use:   "node --id ID",
		Short: "Run agents on this machine for a server",
		Long: `Run agents on this machine for a server. The node's token is read from
AGORA_NODE_API_TOKEN. Work goes on while the server is away.
Ctrl-C or SIGTERM lets running jobs finish; a second one stops them.`,
		Example: `  agora node-credentials issue laptop --token-only    # on the server's machine
  export AGORA_NODE_API_TOKEN=...
  agora node --server https://agora.example.com --id laptop --agent 'claude=exec:claude -p'`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			drain, abort := cli.Shutdown(cmd.Context())
			home, err := p.Load(cmd, &settings)
			if err != nil {
				return err
			}
			opts, err := app.NodeOptions(home, id, settings.Node, cli.Logger())
			if err != nil {
				return err
			}
			store, err := p.connectNode(drain, id, serverURL)
			if err != nil {
				return err
			}
			if err := home.Create(); err != nil {
				return err
			}
			unload, err := app.LoadExtensions(drain, home, settings.Node, opts)
			if err != nil {
				return err
			}
			defer unload()
			gcfloor.Keep()
			worker, err := node.New(store, *opts)
			if err != nil {
				return err
			}
			defer context.AfterFunc(abort, worker.Abort)()
			if err := p.runNode(drain, worker, opts); err != nil {
				return advised{err}
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&id, "id", "", "the node's `ID`, which its token was issued for")
	cmd.Flags().StringVar(&serverURL, "server", "", "`URL` of the server (default $AGORA_SERVER_URL, else the home's server)")
	cli.Require(cmd, "id")
	settings.NodeFlags(cmd.Flags())
	return cmd
}

// firstContact bounds the check that a node makes before it starts.
const firstContact = time.Second

// connectNode fails only for what waiting cannot mend. A server that is merely
// away is no reason not to start.
func (p *program) connectNode(ctx context.Context, id, serverURL string) (*client.Client, error) {
	opts, err := p.attachOptions()
	if err != nil {
		return nil, err
	}
	opts.ServerURL = cmp.Or(serverURL, opts.ServerURL)
	if opts.Token = config.Env(config.EnvNodeToken); opts.Token == "" {
		return nil, fmt.Errorf("%[1]s is not set; on the server's machine run `agora node-credentials issue %[2]s --token-only`, and set %[1]s to the token",
			config.EnvNodeToken, id)
	}
	store, err := attach.Client(opts)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, firstContact)
	defer cancel()
	if _, err := store.Health(ctx, agora.None{}); untrusted(err) {
		return nil, err
	}
	return store, nil
}

func (p *program) runNode(ctx context.Context, worker *node.Node, opts *node.Options) error {
	targets := make([]string, len(opts.Agents))
	for i, a := range opts.Agents {
		targets[i] = agora.TargetRef(opts.ID, a.AgentRef)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return worker.Run(ctx) })
	group.Go(func() error {
		select {
		case <-ctx.Done():
			return nil
		case <-worker.Ready():
			opts.Logger.Info("online", "node", opts.ID, "targets", targets, "version", agora.Version())
			return p.Print(
				struct {
					NodeID  string   `json:"node_id"`
					Targets []string `json:"targets"`
				}{opts.ID, targets},
				fmt.Sprintf("Node %s is online, and takes work for %s", opts.ID, strings.Join(targets, ", ")))
		}
	})
	return group.Wait()
}
