package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
)

func (p *program) retryCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "retry ID",
		Short: "Try a failed or cancelled dispatch, or a failed delivery, again",
		Long: `Try a failed or cancelled dispatch, or a failed delivery, again. Any unique start of
the id will do.

A dispatch is sent again as a new one, and the old one stays as it is. Repeating
the command gives that same new dispatch.`,
		Example:           "  agora retry 3f2a",
		Args:              cli.Exactly(1),
		ValidArgsFunction: firstArgument(p.complete(retryChoices)),
		RunE: p.connected(func(cmd *cobra.Command, store connection, args []string) error {
			res, err := action.Retry(cmd.Context(), store, args[0])
			return show(p, res, err)
		}),
	}
}

func retryChoices(ctx context.Context, store connection, typed string) ([]cobra.Completion, error) {
	all, err := dispatchChoices(agora.Failed, agora.Cancelled)(ctx, store, typed)
	if err != nil {
		return nil, err
	}
	letters, err := store.DeliveryList(ctx, agora.DeliveryListParams{Status: agora.DeliveryFailed})
	for _, d := range letters.Deliveries {
		id := action.ShortDeliveryID(d.ID)
		if strings.HasPrefix(typed, action.DeliveryIDPrefix) {
			id = d.ID
		}
		all = append(all, choice(id, "delivery: "+string(d.Error)))
	}
	return all, err
}
