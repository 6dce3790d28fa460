package main

import (
	"github.com/spf13/cobra"

	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
)

func (p *program) dispatchesCommand() *cobra.Command {
	var in action.DispatchesInput
	cmd := &cobra.Command{
		Use:     "dispatches",
		Short:   "List dispatches, newest first",
		Example: "  agora dispatches --status failed",
		Args:    cobra.NoArgs,
		RunE: p.connected(func(cmd *cobra.Command, store connection, _ []string) error {
			return perform(p, cmd, store, action.Dispatches, in)
		}),
	}
	flags := cmd.Flags()
	flags.StringVar((*string)(&in.Status), "status", "", "only those in this `STATE`: pending, claimed, completed, failed or cancelled")
	flags.StringVar(&in.NodeID, "node", "", "only those of the node with this `ID`")
	pageFlags(cmd, &in.Limit, &in.Cursor)
	completeFlag(cmd, "status", oneOf(agora.Pending, agora.Claimed, agora.Completed, agora.Failed, agora.Cancelled))
	completeFlag(cmd, "node", p.complete(nodeChoices))
	return cmd
}
