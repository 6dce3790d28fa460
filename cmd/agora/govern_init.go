package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/project"
	"github.com/agora/agora/pkg/project/scaffold"
)

func (p *program) governInitCommand() *cobra.Command {
	var root, runner string
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Opt a project in: write or complete " + project.File,
		Long: `Write or complete ` + project.File + `, with the project's test command, test
paths and dependency folders, and keep the rest of that folder out of git.
No key that is already there is changed.`,
		Example: "  agora govern init\n  agora govern init --project ~/app --runner pytest",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			res, err := scaffold.Init(cmd.Context(), root, runner)
			if err != nil {
				return err
			}
			for _, warning := range res.Warnings {
				fmt.Fprintf(os.Stderr, "%s: warning: %s\n", programName, action.Sanitize(warning))
			}
			return p.Print(res, action.Sanitize(res.Summary()))
		},
	}
	projectFlag(cmd, &root)
	cmd.Flags().StringVar(&runner, "runner", "", "set up the test runner `NAME`: "+strings.Join(scaffold.Runners(), ", ")+" (default: detect it)")
	completeFlag(cmd, "runner", oneOf(scaffold.Runners()...))
	return cmd
}
