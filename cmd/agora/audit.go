package main

import (
	"github.com/spf13/cobra"

	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
)

func (p *program) auditCommand() *cobra.Command {
	var page agora.Page
	cmd := &cobra.Command{
		Use:     "audit",
		Short:   "List who changed tokens or removed things, newest first",
		Example: "  agora audit --limit 200 --json",
		Args:    cobra.NoArgs,
		RunE: p.connected(func(cmd *cobra.Command, store connection, _ []string) error {
			res, err := action.Audit(cmd.Context(), store, page)
			return show(p, res, err)
		}),
	}
	pageFlags(cmd, &page.Limit, &page.Cursor)
	return cmd
}
