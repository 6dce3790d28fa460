package main

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/mcp"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/app"
	"github.com/agora/agora/pkg/app/attach"
	"github.com/agora/agora/pkg/config"
)

// mcpClient is the client that a model's work belongs to, and the start of the
// name of one that is set apart with --client.
const mcpClient = "mcp"

func mcpClientNamed(name string) string { return mcpClient + "-" + name }

func (p *program) mcpCommand() *cobra.Command {
	var name, dir, nodeID string
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve the tool agora_task to an MCP client on stdin and stdout",
		Long: `Serve the tool agora_task to an MCP client on stdin and stdout.

It uses AGORA_API_TOKEN if that is set, and otherwise a client token of its own,
never the home's admin token. It may start before the server, and outlives it.
To use another server, such as an agora-store, set AGORA_SERVER_URL too.

Started in a governed project, or with --project, it serves the gac tools too.`,
		Example: "  agora mcp config claude-code",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			opts, err := p.attachOptions()
			if err != nil {
				return err
			}
			opts.AsClient = mcpClient
			if name != "" {
				// An editor passes on its shell's variables, which may hold the admin token.
				opts.AsClient, opts.ServerURL, opts.Token = mcpClientNamed(name), "", ""
				if err := cmp.Or(agora.CheckName("--client", name), agora.CheckName("--client", opts.AsClient)); err != nil {
					return cli.Usagef("%w", err)
				}
			}
			store, err := attach.Client(opts)
			if err != nil {
				return err
			}
			root, err := filepath.Abs(dir)
			if err != nil {
				return err
			}
			ctx, _ := cli.Shutdown(cmd.Context())
			return mcp.ServeStdio(ctx, store, os.Stdin, os.Stdout, &mcp.Options{
				Logger: cli.Logger(), ParentID: config.Env(config.EnvDispatchID),
				Projects: mcp.Projects{NodeID: nodeID, Folders: []mcp.Folder{{Dir: root}}, AlwaysList: dir != ""},
			})
		},
	}
	cmd.Flags().StringVar(&name, "client", "", "use the home's server as the client mcp-`NAME`, whatever the environment says")
	cmd.Flags().StringVar(&dir, "project", "", "serve the gac tools, with `DIR` as the default project (default: this folder, if it is governed)")
	cmd.Flags().StringVar(&nodeID, "node", app.LocalNode, "the `ID` of the node on this machine that does governed tasks")
	cmd.AddCommand(p.mcpConfigCommand())
	return cmd
}
