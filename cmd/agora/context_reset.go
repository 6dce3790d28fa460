package main

import (
	"github.com/spf13/cobra"

	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/pkg/action"
)

func (p *program) contextResetCommand() *cobra.Command {
	var in action.ContextResetInput
	cmd := &cobra.Command{
		Use:   "context-reset CONTEXT",
		Short: "Make a conversation start afresh",
		Long: `Make a conversation start afresh: its next dispatch gets a new agent session.
Its dispatches stay, and so does the old session. The admin resets every caller's
context of that name, unless --owner picks one.`,
		Example: "  agora context-reset review-42 --to claude",
		Args:    cli.Exactly(1),
		RunE: p.connected(func(cmd *cobra.Command, store connection, args []string) error {
			in.ContextID = args[0]
			return perform(p, cmd, store, action.ContextReset, in)
		}),
	}
	cmd.Flags().StringVar(&in.RuntimeTargetRef, "to", "", "only with the agent of this `REF` (default every agent)")
	cmd.Flags().StringVar(&in.Owner, "owner", "", "only that of the caller with this `NAME`, such as client:mcp")
	return cmd
}
