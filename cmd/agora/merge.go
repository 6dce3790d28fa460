package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
)

func (p *program) mergeCommand() *cobra.Command {
	return cli.Parent(&cobra.Command{
		Use:   "merge",
		Short: "Propose a merge, and execute it once an admin has approved",
		Long: `An agent proposes the work in a git worktree, an admin who is signed in to the
dashboard decides, and execute merges it. No command or token can approve.`,
	}, p.mergeProposeCommand(), p.orGacStore(p.mergeListCommand()), p.orGacStore(recordCommand(p, "show ID", "Show a merge proposal", action.Merge)), p.orGacStore(p.mergeExecuteCommand()))
}

func (p *program) mergeProposeCommand() *cobra.Command {
	var request agora.MergeRequest
	cmd := &cobra.Command{
		Use:     "propose",
		Short:   "Propose to merge the commit that a worktree has checked out",
		Example: `  agora merge propose --task-id TASK --worktree ../fix --summary "Fix the parser" --validation-artifact ARTIFACT`,
		Args:    cobra.NoArgs,
		RunE: p.connected(func(cmd *cobra.Command, store connection, _ []string) error {
			return perform(p, cmd, store, action.MergePropose, request)
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&request.TaskID, "task-id", "", "the `ID` of the task that the work is for")
	flags.StringVar(&request.ProjectID, "project-id", "", "the project's `LABEL` (default the task's)")
	flags.StringVar(&request.BaseRevision, "base", "", "the `REVISION` to merge into (default the main working tree's HEAD)")
	flags.StringVar(&request.HeadRevision, "head", "", "the `REVISION` to merge (default the worktree's HEAD)")
	flags.StringVar(&request.WorktreePath, "worktree", ".", "the `DIR` of the worktree that holds the work")
	flags.StringVar(&request.DiffSummary, "summary", "", "`TEXT` that says what changes, for the admin and the commit")
	flags.StringArrayVar(&request.ValidationArtifactIDs, "validation-artifact", nil, "the `ID` of an artifact of the kind validation; repeatable")
	flags.StringVar(&request.RequestedBy, "requested-by", "", "the `AGENT` that asks (default the caller)")
	metadataFlag(cmd, &request.Metadata)
	cli.Require(cmd, "task-id", "summary", "validation-artifact")
	return cmd
}

func (p *program) mergeListCommand() *cobra.Command {
	var in agora.MergeListParams
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List merge proposals, newest first",
		Example: "  agora merge list --status proposed",
		Args:    cobra.NoArgs,
		RunE: p.connected(func(cmd *cobra.Command, store connection, _ []string) error {
			res, err := action.Merges.Run(cmd.Context(), action.Env{Store: store}, in)
			return showArray(p, res, res.Data.Proposals, res.Data.NextCursor, err)
		}),
	}
	cmd.Flags().StringVar((*string)(&in.Status), "status", "", "only those in this `STATE`: proposed, approved, rejected, merging, merged or conflicted")
	cmd.Flags().StringVar(&in.ProjectID, "project-id", "", "only those of the project with this `LABEL`")
	cmd.Flags().StringVar(&in.TaskID, "task-id", "", "only those of the task with this `ID`")
	pageFlags(cmd, &in.Limit, &in.Cursor)
	completeFlag(cmd, "status", oneOf(agora.MergeStatuses()...))
	return cmd
}

func (p *program) mergeExecuteCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "execute ID",
		Short: "Merge an approved proposal, on the machine that has the repository",
		Long: `Merge an approved proposal, if both trees are clean, both revisions are unmoved and
its artifacts are unchanged. After a refusal or a crash, run it again: it merges once.`,
		Args:              cli.Exactly(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: p.connected(func(cmd *cobra.Command, store connection, args []string) error {
			ctx, _ := cli.Shutdown(cmd.Context())
			res, err := action.MergeExecute.Run(ctx, action.Env{Store: store}, agora.IDParams{ID: args[0]})
			if err := show(p, res, err); err != nil || !res.Failed {
				return err
			}
			return errors.New("the merge has conflicts")
		}),
	}
}
