package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/config"
)

func (p *program) pruneCommand() *cobra.Command {
	var olderThan config.Duration
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "prune --older-than AGE",
		Short: "Delete old finished work",
		Long: `Delete the dispatches that ended longer ago than AGE, with their prompts, answers
and logs. Unfinished work stays. It is safe to interrupt, and to run again.

To have the server do this by itself, start it with --retention AGE.`,
		Example: `  agora prune --older-than 30d --dry-run
  agora prune --older-than 30d`,
		Args: cobra.NoArgs,
		RunE: p.connected(func(cmd *cobra.Command, store connection, _ []string) error {
			age := time.Duration(olderThan)
			if (agora.PruneParams{OlderThanSeconds: int64(age / time.Second)}).Validate() != nil {
				return cli.Usagef("give --older-than an age from 1 second to 100 years, such as 30d")
			}
			out := newScreen(true)
			res, err := action.Prune(cmd.Context(), store, age, dryRun, out.alert)
			out.close()
			return show(p, res, err)
		}),
	}
	cmd.Flags().Var(&olderThan, "older-than", "delete work that ended more than this `AGE` ago, such as 30d or 12h")
	cmd.Flags().Lookup("older-than").DefValue = "" // it has no default for the help to show
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only count what would be deleted")
	completeFlag(cmd, "older-than", oneOf("7d", "30d", "90d", "365d"))
	return cmd
}
