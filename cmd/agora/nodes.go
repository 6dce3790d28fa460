package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/agora/agora/cmd/internal/cli"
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
	cmd.AddCommand(p.nodesRemoveCommand())
	return cmd
}

func (p *program) nodesRemoveCommand() *cobra.Command {
	var keepTokens bool
	cmd := &cobra.Command{
		Use:               "remove ID",
		Short:             "Revoke a node's tokens, forget it, and cancel its unfinished work",
		Long:              "Revoke a node's tokens, forget it, and cancel its unfinished work. Its history stays.",
		Args:              cli.Exactly(1),
		ValidArgsFunction: firstArgument(p.complete(nodeChoices)),
		RunE: p.connected(func(cmd *cobra.Command, store connection, args []string) error {
			ctx, node := cmd.Context(), agora.NodeParams{NodeID: args[0]}
			if _, err := store.NodeGet(ctx, node); errors.Is(err, agora.ErrNotFound) {
				return fmt.Errorf("there is no node %q; list them with: %s", node.NodeID, store.self.Line("nodes"))
			} else if err != nil {
				return err
			}
			removal, err := store.NodeRemove(ctx, agora.NodeRemoveParams{NodeID: node.NodeID, KeepTokens: keepTokens})
			if err != nil {
				return err
			}
			tokens := "Any tokens that it had are revoked."
			if keepTokens {
				tokens = "Its tokens still work; see them with: " + store.self.Line("node-credentials", "list", node.NodeID)
			}
			return p.Print(removal, "Removed node "+node.NodeID+". "+tokens)
		}),
	}
	cmd.Flags().BoolVar(&keepTokens, "keep-tokens", false, "leave its tokens working, so that it can join again")
	return cmd
}
