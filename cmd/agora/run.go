package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/config"
)

func (p *program) runCommand() *cobra.Command {
	var request agora.Request
	var detach bool
	cmd := &cobra.Command{
		Use:   "run [PROMPT...]",
		Short: "Send a prompt to an agent, and print its answer",
		Long: `Send a prompt to an agent, and print its answer. With no PROMPT, or with -, the
prompt is read from stdin.

A terminal shows the answer as it is written; a pipe gets only the final answer.
If the agent has a question, it is asked on the terminal; with no terminal,
stderr says how to reply. The exit code is 0 only if the work completed.`,
		Example: `  agora run "Why does the build fail?"
  agora run --to dsh:laptop:claude --workspace app < job.md > answer.md
  agora follow $(agora run --detach "Upgrade the dependencies")`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: p.connected(func(cmd *cobra.Command, store connection, args []string) (err error) {
			if request.Prompt, err = readText("prompt", args); err != nil {
				return err
			}
			if request.MaxAttempts < 1 {
				return agora.Invalidf("max_attempts", "must be from 1 to %d", agora.MaxAttempts)
			}
			request.ParentID = config.Env(config.EnvDispatchID)
			return p.run(cmd.Context(), store, request, detach)
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&request.RuntimeTargetRef, "to", "", "`REF` of the agent: dsh:<node>:<agent>, its name, or any:<capability> (default the default agent)")
	flags.StringVar((*string)(&request.WorkspaceAlias), "workspace", "", "`NAME` of one of the node's workspaces")
	flags.StringVar((*string)(&request.ContextID), "context", "", "`NAME` of a conversation that this belongs to")
	flags.StringVar((*string)(&request.TaskID), "task", "", "`ID` of the task that this is a subtask of")
	flags.StringVar((*string)(&request.ParticipantBindingID), "participant", "", "`ID` of that task's participant who does it")
	flags.StringVar((*string)(&request.IdempotencyKey), "idempotency-key", "", "with the same `KEY` again, get the first dispatch instead of a second")
	flags.IntVar(&request.MaxAttempts, "max-attempts", agora.DefaultMaxAttempts, "start the work at most `N` times if its node is lost")
	flags.IntVar(&request.Priority, "priority", 0, "of your waiting work, the highest `N` starts first (-100 to 100)")
	flags.IntVar(&request.QueueSeconds, "queue-seconds", 0, "fail if no agent has started the work in `N` seconds")
	flags.IntVar(&request.Limits.MaxSeconds, "max-seconds", 0, "stop the agent once it has worked for `N` seconds")
	flags.Int64Var(&request.Limits.MaxTokens, "max-tokens", 0, "stop the agent past `N` tokens")
	flags.Int64Var(&request.Limits.MaxToolCalls, "max-tool-calls", 0, "stop the agent past `N` tool calls")
	flags.BoolVarP(&detach, "detach", "d", false, "print the dispatch's id and do not wait")
	completeFlag(cmd, "to", p.complete(targetChoices))
	completeFlag(cmd, "workspace", p.complete(workspaceChoices))
	return cmd
}

func (p *program) run(ctx context.Context, store connection, request agora.Request, detach bool) error {
	taskID, err := action.ResolveTaskID(ctx, store, string(request.TaskID))
	if err != nil {
		return err
	}
	request.TaskID = agora.Optional(taskID)
	params := agora.DispatchCreateParams{Request: request}
	// Checked here too, because the wire would mend text that is not UTF-8.
	if err := params.Validate(); err != nil {
		return err
	}
	ctx, _ = cli.Shutdown(ctx)
	out := newScreen(true)
	defer out.close()
	d, err := submit(ctx, "dispatch", &params.IdempotencyKey, out, func(ctx context.Context) (agora.Dispatch, error) {
		return store.DispatchCreate(ctx, params)
	})
	switch {
	case err != nil:
		return err
	case detach:
		return p.Print(d, action.OneLine(d.ID))
	case p.JSON:
		return watch(ctx, store, d, out, &finalDispatch{ctx: ctx, store: store, id: d.ID})
	default:
		return watch(ctx, store, d, out, answerView(ctx, store, d.ID, out))
	}
}
