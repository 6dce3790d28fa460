package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/app/attach"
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
		Args:              exactly(1),
		ValidArgsFunction: firstArgument(p.complete(nodeChoices)),
		RunE: p.connected(func(cmd *cobra.Command, store connection, args []string) error {
			ctx, node := cmd.Context(), agora.NodeParams{NodeID: args[0]}
			if _, err := store.NodeGet(ctx, node); errors.Is(err, agora.ErrNotFound) {
				return fmt.Errorf("there is no node %q; list them with: %s", node.NodeID, store.self.Line("nodes"))
			} else if err != nil {
				return err
			}
			tokens := "Its tokens still work; see them with: " + store.self.Line("node-credentials", "list", node.NodeID)
			if !keepTokens {
				// First, or a running node would join again at once.
				if err := revokeTokensOf(ctx, store, node.NodeID); err != nil {
					return err
				}
				tokens = "Any tokens that it had are revoked."
			}
			removal, err := store.NodeRemove(ctx, node)
			if err != nil {
				return err
			}
			return p.Print(removal, "Removed node "+node.NodeID+". "+tokens)
		}),
	}
	cmd.Flags().BoolVar(&keepTokens, "keep-tokens", false, "leave its tokens working, so that it can join again")
	return cmd
}

func revokeTokensOf(ctx context.Context, store connection, nodeID string) error {
	credentials, err := attach.Credentials(ctx, store, nodeID)
	if err != nil {
		return err
	}
	for _, c := range credentials {
		if c.RevokedAt != 0 {
			continue
		}
		if _, err := store.CredentialRevoke(ctx, agora.CredentialParams{NodeID: nodeID, ID: c.ID}); err != nil {
			return err
		}
	}
	return nil
}
