package main

import (
	"github.com/spf13/cobra"

	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/pkg/action"
)

func (p *program) followCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "follow ID",
		Short: "Show a dispatch from its start, or fetch its answer again",
		Long: `Show a dispatch from its start, as agora run does, and wait for it to end. Any
unique start of the id will do. With --json, print each event on a line.`,
		Example:           "  agora follow 3f2a > answer.md",
		Args:              cli.Exactly(1),
		ValidArgsFunction: firstArgument(p.complete(dispatchChoices(""))),
		RunE: p.connected(func(cmd *cobra.Command, store connection, args []string) error {
			found, err := action.DispatchStatus.Run(cmd.Context(), action.Env{Store: store}, action.DispatchStatusInput{DispatchRef: action.DispatchRef{DispatchID: args[0]}})
			if err != nil {
				return err
			}
			ctx, _ := cli.Shutdown(cmd.Context())
			out := newScreen(!p.JSON) // whatever reads the events is writing to the terminal meanwhile
			defer out.close()
			if p.JSON {
				return watch(ctx, store, found.Data, out, eventLines{out})
			}
			return watch(ctx, store, found.Data, out, answerView(ctx, store, found.Data.ID, out))
		}),
	}
}
