package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
)

func (p *program) nodesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "nodes",
		Short: "List the machines that run agents",
		Args:  cobra.NoArgs,
		RunE: p.connected(func(cmd *cobra.Command, store connection, _ []string) error {
			return perform(p, cmd, store, action.Nodes, action.ReadOn{})
		}),
	}
	cmd.AddCommand(&cobra.Command{
		Use:   "remove ID",
		Short: "Forget a node, and cancel its unfinished work",
		Long: `Forget a node, and cancel its unfinished work. Its history stays.
A node that is still running comes back, unless its credentials are revoked.`,
		Args:              exactly(1),
		ValidArgsFunction: firstArgument(p.complete(nodeChoices)),
		RunE: p.connected(func(cmd *cobra.Command, store connection, args []string) error {
			removal, err := store.NodeRemove(cmd.Context(), agora.NodeParams{NodeID: args[0]})
			if err != nil {
				return err
			}
			if !removal.Removed {
				return fmt.Errorf("there is no node %q; list them with: %s", args[0], store.self.Line("nodes"))
			}
			return p.Print(removal, "Removed node "+args[0]+". Its credentials still work; see them with: "+store.self.Line("node-credentials", "list", args[0]))
		}),
	})
	return cmd
}
