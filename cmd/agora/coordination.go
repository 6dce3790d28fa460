package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
)

func (p *program) coordinationCommand() *cobra.Command {
	return cli.Parent(&cobra.Command{Use: "coordination", Short: "Put one prompt to several agents, and compare their answers"},
		p.coordinationCreateCommand(), p.coordinationListCommand(), p.coordinationShowCommand(),
		p.coordinationReconcileCommand(), p.coordinationCancelCommand(), p.scorecardsCommand())
}

// pipeWidth is the width of a report that goes into a file or a pipe.
const pipeWidth = 100

func reportWidth() int {
	if width, _, err := term.GetSize(int(os.Stdout.Fd())); err == nil && width > 0 {
		return width - 1
	}
	return pipeWidth
}

// runReport runs an action on one run, and prints the report.
func runReport[In any](p *program, cmd *cobra.Command, store connection, a *action.Action[In, action.RunState], in In) error {
	res, err := a.Run(cmd.Context(), action.Env{Store: store, Width: reportWidth()}, in)
	return show(p, res, err)
}

func (p *program) coordinationListCommand() *cobra.Command {
	var in action.RunsInput
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List runs, newest first",
		Example: "  agora coordination list --status running",
		Args:    cobra.NoArgs,
		RunE: p.connected(func(cmd *cobra.Command, store connection, _ []string) error {
			in.Brief = !p.JSON
			return perform(p, cmd, store, action.Runs, in)
		}),
	}
	cmd.Flags().StringVar((*string)(&in.Status), "status", "", "only those in this `STATE`: running, verifying, completed, partial, failed, cancelled or budget_exhausted")
	pageFlags(cmd, &in.Limit, &in.Cursor)
	completeFlag(cmd, "status", oneOf(agora.RunStatuses()...))
	return cmd
}

func (p *program) coordinationShowCommand() *cobra.Command {
	var follow bool
	cmd := &cobra.Command{
		Use:               "show ID",
		Short:             "Show a run's members, or its report once it has ended",
		Long:              "Show a run's members, or its report once it has ended. Any unique start of the id will do.",
		Example:           "  agora coordination show --follow 3f2a",
		Args:              cli.Exactly(1),
		ValidArgsFunction: firstArgument(p.complete(runChoices)),
		RunE: p.connected(func(cmd *cobra.Command, store connection, args []string) error {
			in := action.RunStatusInput{RunRef: action.RunRef{RunID: args[0]}}
			if !follow {
				return runReport(p, cmd, store, action.RunStatus, in)
			}
			res, err := action.RunStatus.Run(cmd.Context(), action.Env{Store: store}, in)
			if err != nil {
				return err
			}
			ctx, _ := cli.Shutdown(cmd.Context())
			out := newScreen(true)
			defer out.close()
			return p.watchRun(ctx, store, res.Data, out)
		}),
	}
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "show progress until the run ends, and exit as create does")
	return cmd
}

func (p *program) coordinationReconcileCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "reconcile ID",
		Short:             "Take any step of a run that is due, and show it",
		Long:              "Take any step of a run that is due, and show it. A run goes on without this.",
		Example:           "  agora coordination reconcile 3f2a",
		Args:              cli.Exactly(1),
		ValidArgsFunction: firstArgument(p.complete(runChoices)),
		RunE: p.connected(func(cmd *cobra.Command, store connection, args []string) error {
			return runReport(p, cmd, store, action.RunReconcile, action.RunRef{RunID: args[0]})
		}),
	}
}

func (p *program) coordinationCancelCommand() *cobra.Command {
	var in action.RunCancelInput
	cmd := &cobra.Command{
		Use:               "cancel ID",
		Short:             "Cancel a run, and stop its members",
		Example:           "  agora coordination cancel 3f2a --reason 'wrong branch'",
		Args:              cli.Exactly(1),
		ValidArgsFunction: firstArgument(p.complete(runChoices)),
		RunE: p.connected(func(cmd *cobra.Command, store connection, args []string) error {
			in.RunID = args[0]
			return runReport(p, cmd, store, action.RunCancel, in)
		}),
	}
	cmd.Flags().StringVar(&in.Reason, "reason", "", "`TEXT` to keep as the run's stop reason")
	return cmd
}

func (p *program) scorecardsCommand() *cobra.Command {
	var in action.ScorecardsInput
	cmd := &cobra.Command{
		Use:     "scorecards",
		Short:   "Show how each agent has done in runs, best first",
		Example: "  agora coordination scorecards --task-type general",
		Args:    cobra.NoArgs,
		RunE: p.connected(func(cmd *cobra.Command, store connection, _ []string) error {
			return perform(p, cmd, store, action.Scorecards, in)
		}),
	}
	cmd.Flags().StringVar(&in.RuntimeTargetRef, "target", "", "only the agent with this `REF`")
	cmd.Flags().StringVar(&in.TaskType, "task-type", "", "only runs of this `TYPE`")
	completeFlag(cmd, "target", p.complete(targetChoices))
	return cmd
}

// runChoices offers the newest runs.
func runChoices(ctx context.Context, store connection, _ string) (all []cobra.Completion, err error) {
	runs, err := action.Runs.Run(ctx, action.Env{Store: store}, action.RunsInput{Brief: true})
	for _, r := range runs.Data {
		all = append(all, choice(action.ShortRunID(r.ID), string(r.Status)+": "+r.Prompt))
	}
	return all, err
}
