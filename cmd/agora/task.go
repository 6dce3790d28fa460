package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
)

func (p *program) taskCommands() []*cobra.Command {
	return []*cobra.Command{
		p.createCommand(), p.listCommand(), readTaskCommand(p, action.TaskShow), readTaskCommand(p, action.TaskStatus), p.advanceCommand(),
		p.changeTaskCommand(action.TaskPause), p.changeTaskCommand(action.TaskResume), p.changeTaskCommand(action.TaskUnblock),
		p.decideCommand("approve", "approver-id", "comment"), p.decideCommand("reject", "rejector-id", "reason"),
		p.decideCommand("archon-approve", "reviewer-id", "comment"), p.decideCommand("archon-reject", "reviewer-id", "reason"),
	}
}

func (p *program) createCommand() *cobra.Command {
	var in action.TaskCreateInput
	cmd := &cobra.Command{
		Use:     "create TITLE",
		Short:   "Create a task",
		Example: `  agora create --type implementation --priority high "Add the export command"`,
		Args:    cli.Exactly(1),
		RunE: p.connected(func(cmd *cobra.Command, store connection, args []string) error {
			in.Title = args[0]
			return perform(p, cmd, store, action.TaskCreate, in)
		}),
	}
	flags := cmd.Flags()
	flags.StringVarP(&in.TaskType, "type", "t", "coding", "`TYPE`: general, implementation, quick, coding, coding_heavy, research, document or brainstorm")
	flags.StringVarP((*string)(&in.Priority), "priority", "p", "normal", "`LEVEL`: low, normal or high")
	flags.StringVarP(&in.Creator, "creator", "c", "", "`NAME` to show as its creator (default the token's)")
	flags.StringVar(&in.Description, "description", "", "the task in full, as `TEXT`")
	flags.StringVar(&in.ProjectID, "project-id", "", "a free `LABEL` that groups tasks")
	flags.StringVar(&in.Locale, "locale", "", "`LOCALE` to keep with it: zh-CN (the default) or en-US")
	completeFlag(cmd, "priority", oneOf("low", "normal", "high"))
	return cmd
}

func (p *program) listCommand() *cobra.Command {
	var in action.TasksInput
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List tasks, newest first",
		Example: "  agora list --state active",
		Args:    cobra.NoArgs,
		RunE: p.connected(func(cmd *cobra.Command, store connection, _ []string) error {
			return perform(p, cmd, store, action.Tasks, in)
		}),
	}
	flags := cmd.Flags()
	flags.StringVar((*string)(&in.State), "state", "", "only those in this `STATE`: active, blocked, paused, done or cancelled")
	flags.StringVar(&in.ProjectID, "project-id", "", "only those with this project `LABEL`")
	flags.BoolVar(&in.AwaitsHuman, "awaits-human", false, "only those that wait for a person's decision")
	pageFlags(cmd, &in.Limit, &in.Cursor)
	completeFlag(cmd, "state", oneOf(agora.TaskActive, agora.TaskBlocked, agora.TaskPaused, agora.TaskDone, agora.TaskCancelled))
	return cmd
}

// onTask returns a command whose argument is a task.
func (p *program) onTask(name, description string, run func(*cobra.Command, connection, action.TaskRef) error) *cobra.Command {
	summary, _, _ := strings.Cut(description, ". ")
	return &cobra.Command{
		Use:               name + " TASK",
		Short:             strings.TrimSuffix(summary, "."),
		Long:              description + "\nAny unique start of the id will do.",
		Example:           "  agora " + name + " task-3f2a",
		Args:              cli.Exactly(1),
		ValidArgsFunction: firstArgument(p.complete(taskChoices)),
		RunE: p.connected(func(cmd *cobra.Command, store connection, args []string) error {
			return run(cmd, store, action.TaskRef{TaskID: args[0]})
		}),
	}
}

func taskChoices(ctx context.Context, store connection, typed string) (all []cobra.Completion, err error) {
	tasks, err := store.TaskList(ctx, agora.TaskListParams{IDPrefix: typed, Page: agora.Page{Limit: action.DefaultLimit}})
	for _, t := range tasks {
		all = append(all, choice(action.ShortTaskID(t.ID), t.Title))
	}
	return all, err
}

func readTaskCommand[Out any](p *program, a *action.Action[action.TaskRef, Out]) *cobra.Command {
	return p.onTask(a.Name, a.Description, func(cmd *cobra.Command, store connection, task action.TaskRef) error {
		return perform(p, cmd, store, a, task)
	})
}

func (p *program) advanceCommand() *cobra.Command {
	var in action.TaskAdvanceInput
	cmd := p.onTask(action.TaskAdvance.Name, action.TaskAdvance.Description, func(cmd *cobra.Command, store connection, task action.TaskRef) error {
		in.TaskRef = task
		return perform(p, cmd, store, action.TaskAdvance, in)
	})
	cmd.Flags().StringVar(&in.NextStageID, "next-stage", "", "go to the stage with this `ID`, not the next")
	cmd.Flags().IntVar(&in.Visit, "visit", 0, "fail unless the task is still on visit `N`")
	ignoreFlags(cmd, "caller-id")
	return cmd
}

func (p *program) changeTaskCommand(a *action.Action[action.TaskChangeInput, agora.Task]) *cobra.Command {
	var reason string
	cmd := p.onTask(a.Name, a.Description, func(cmd *cobra.Command, store connection, task action.TaskRef) error {
		return perform(p, cmd, store, a, action.TaskChangeInput{TaskRef: task, Reason: reason})
	})
	cmd.Flags().StringVar(&reason, "reason", "", "`TEXT` to keep in the task's history")
	return cmd
}

// decideCommand always fails, since a command has only a token.
func (p *program) decideCommand(name string, ignored ...string) *cobra.Command {
	const description = "Print the link where a person decides a task's gate. No token can, so this exits 1."
	cmd := p.onTask(name, description, func(cmd *cobra.Command, store connection, task action.TaskRef) error {
		found, err := action.TaskShow.Run(cmd.Context(), action.Env{Store: store}, task)
		if err != nil {
			return err
		}
		t := found.Data
		if err := p.Print(map[string]string{"url": t.URL}, action.OneLine(t.URL)); err != nil {
			return err
		}
		if !t.AwaitsHuman() {
			return fmt.Errorf("there is nothing to decide: %s is %s in stage %s\n%s", t.ID, t.State, t.CurrentStage, found.Next)
		}
		return fmt.Errorf("no token can decide stage %s; open the link, and sign in", t.CurrentStage)
	})
	ignoreFlags(cmd, ignored...)
	return cmd
}

// ignoreFlags accepts flags of dsh-agora's command that have no say here.
func ignoreFlags(cmd *cobra.Command, names ...string) {
	for _, name := range names {
		cmd.Flags().String(name, "", "")
		cmd.Flags().Lookup(name).Hidden = true
	}
}
