package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/mcp"
	"github.com/agora/agora/pkg/app/attach"
)

// mcpClient is the client that a model's work belongs to.
const mcpClient = "mcp"

func (p *program) mcpCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "mcp",
		Short: "Serve the tool agora_task to an MCP client on stdin and stdout",
		Long: `Serve the tool agora_task to an MCP client on stdin and stdout.

It uses AGORA_API_TOKEN if that is set, and otherwise a client token of its own,
never the home's admin token. It may start before the server, and outlives it.`,
		Example: `  {"mcpServers": {"agora": {"command": "agora", "args": ["mcp"]}}}`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			opts, err := p.attachOptions()
			if err != nil {
				return err
			}
			opts.AsClient = mcpClient
			store, err := attach.Client(opts)
			if err != nil {
				return err
			}
			ctx, _ := cli.Shutdown(cmd.Context())
			return mcp.ServeStdio(ctx, store, os.Stdin, os.Stdout, &mcp.Options{Logger: cli.Logger()})
		},
	}
}
