package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
)

func (p *program) cancelCommand() *cobra.Command {
	var in action.CancelInput
	cmd := &cobra.Command{
		Use:               "cancel ID",
		Short:             "Cancel a dispatch or a task, and stop its agents",
		Long:              "Cancel a dispatch, and stop its agent. Any unique start of the id will do.\nA dispatch that has ended stays as it is.\n\nAn id that starts with task- cancels that task, and its unfinished dispatches and runs.",
		Example:           "  agora cancel 3f2a --reason 'wrong branch'",
		Args:              cli.Exactly(1),
		ValidArgsFunction: firstArgument(p.complete(dispatchChoices(agora.Claimed, agora.Pending))),
		RunE: p.connected(func(cmd *cobra.Command, store connection, args []string) error {
			if strings.HasPrefix(args[0], agora.TaskIDPrefix) {
				return perform(p, cmd, store, action.TaskCancel, action.TaskChangeInput{TaskRef: action.TaskRef{TaskID: args[0]}, Reason: in.Reason})
			}
			in.DispatchID = args[0]
			return perform(p, cmd, store, action.Cancel, in)
		}),
	}
	cmd.Flags().StringVar(&in.Reason, "reason", "", "`TEXT` to keep with the dispatch or task")
	return cmd
}
