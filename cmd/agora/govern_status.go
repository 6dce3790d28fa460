package main

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
)

func (p *program) governStatusCommand() *cobra.Command {
	var filter agora.GovernedListParams
	var dir string
	cmd := &cobra.Command{
		Use:   "status [TASK]",
		Short: "List governed tasks and what waits for your consent, or show one task",
		Example: `  agora govern status --project .
  agora govern status add-sub --json`,
		Args: cobra.MaximumNArgs(1),
		RunE: p.connected(func(cmd *cobra.Command, store connection, args []string) (err error) {
			if len(args) == 1 {
				return perform(p, cmd, store, action.GovernedStatus, action.GovernedRef{TaskID: args[0]})
			}
			if filter.Root, err = projectRoot(dir); err != nil {
				return err
			}
			res, err := action.GovernOverview(cmd.Context(), store, filter)
			return show(p, res, err)
		}),
	}
	cmd.Flags().StringVar(&dir, "project", "", "list only those of the project in `DIR`")
	cmd.Flags().StringVar((*string)(&filter.Status), "status", "", "list only tasks in this `STATE`: in_progress, decision_due, completed or cancelled")
	pageFlags(cmd, &filter.Limit, &filter.Cursor)
	return cmd
}

// projectRoot returns a project's folder as the store knows it, or "" for none.
func projectRoot(dir string) (string, error) {
	if dir == "" {
		return "", nil
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}
