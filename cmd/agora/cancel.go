package main

import (
	"github.com/spf13/cobra"

	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
)

func (p *program) cancelCommand() *cobra.Command {
	var in action.CancelInput
	cmd := &cobra.Command{
		Use:               "cancel ID",
		Short:             "Cancel a dispatch, and stop its agent",
		Long:              "Cancel a dispatch, and stop its agent. Any unique start of the id will do.\nA dispatch that has ended stays as it is.",
		Example:           "  agora cancel 3f2a --reason 'wrong branch'",
		Args:              exactly(1),
		ValidArgsFunction: firstArgument(p.complete(dispatchChoices(agora.Claimed, agora.Pending))),
		RunE: p.connected(func(cmd *cobra.Command, store connection, args []string) error {
			in.DispatchID = args[0]
			return perform(p, cmd, store, action.Cancel, in)
		}),
	}
	cmd.Flags().StringVar(&in.Reason, "reason", "", "`TEXT` to keep with the dispatch")
	return cmd
}
