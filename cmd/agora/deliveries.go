package main

import (
	"github.com/spf13/cobra"

	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
)

func (p *program) deliveriesCommand() *cobra.Command {
	var params agora.DeliveryListParams
	cmd := &cobra.Command{
		Use:   "deliveries",
		Short: "List the messages that nodes send about results, newest first",
		Long: `List the outbox, newest first: the messages that nodes send about results, as to a chat.
One that failed for good stays there until it is retried or pruned.`,
		Example: "  agora deliveries --status failed",
		Args:    cobra.NoArgs,
		RunE: p.connected(func(cmd *cobra.Command, store connection, _ []string) error {
			res, err := action.Deliveries(cmd.Context(), store, params)
			return show(p, res, err)
		}),
	}
	cmd.Flags().StringVar((*string)(&params.Status), "status", "", "only those in this `STATE`: pending, claimed, delivered or failed")
	pageFlags(cmd, &params.Limit, &params.Cursor)
	completeFlag(cmd, "status", oneOf(agora.DeliveryPending, agora.DeliveryClaimed, agora.DeliveryDelivered, agora.DeliveryFailed))
	return cmd
}
