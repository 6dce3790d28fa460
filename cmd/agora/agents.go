package main

import (
	"github.com/spf13/cobra"

	"github.com/agora/agora/pkg/action"
)

func (p *program) agentsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "agents",
		Short: "List the agents that can take work",
		Args:  cobra.NoArgs,
		RunE: p.connected(func(cmd *cobra.Command, store connection, _ []string) error {
			return perform(p, cmd, store, action.Agents, action.ReadOn{})
		}),
	}
}
