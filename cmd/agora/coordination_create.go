package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/config"
)

func (p *program) coordinationCreateCommand() *cobra.Command {
	var (
		request agora.RunRequest
		agents  []string
		detach  bool
	)
	cmd := &cobra.Command{
		Use:   "create --mode MODE --agent REF... [PROMPT...]",
		Short: "Start a run, watch its members, and print its report",
		Long: `Start a run, watch its members, and print its report. With no PROMPT, or with -,
the prompt is read from stdin.

  single   the best agent works alone
  fanout   several work apart, and their answers are compared
  review   one works, and another reviews
  debate   a fanout, and a verifier if there is a conflict
  council  a fanout, and an arbitrator

Progress and the members' questions go to stderr, and the report to stdout. The
exit code is 0 only if the run completed; the report says whether it is verified.`,
		Example: `  agora coordination create --mode council \
    --agent dsh:local:claude --agent dsh:local:codex --agent dsh:local:gemini \
    --max-seconds 600 "Why is the build slow? Measure it."`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	flags, budget := cmd.Flags(), &request.Budget
	flags.StringVar((*string)(&request.Mode), "mode", "", "`MODE`: single, fanout, review, debate or council")
	flags.StringArrayVar(&agents, "agent", nil, "`REF` of an agent that the run may use, as dsh:<node>:<agent> or by name; repeatable")
	flags.StringVar((*string)(&request.VerifierTargetRef), "verifier", "", "`REF` of the one of them that judges the others")
	flags.StringVar((*string)(&request.TaskID), "task-id", "", "`ID` of the task that the run belongs to")
	flags.StringVar(&request.TaskType, "task-type", agora.DefaultRunTaskType, "`TYPE` of work, whose scorecards choose the members")
	flags.StringVar((*string)(&request.WorkspaceAlias), "workspace", "", "`NAME` of a workspace that the members' nodes have")
	flags.IntVar(&budget.MaxAgents, "max-agents", agora.DefaultRunAgents, "use at most `N` agents")
	flags.IntVar(&budget.MaxDispatches, "max-dispatches", 0, "make at most `N` dispatches (default 6, or what --max-agents needs)")
	flags.IntVar(&budget.MaxWallClockSeconds, "max-seconds", agora.DefaultRunSeconds, "stop the run after `N` seconds")
	tokens := flags.Int64("max-tokens", 0, "stop the run past `N` tokens")
	toolCalls := flags.Int64("max-tool-calls", 0, "stop the run past `N` tool calls")
	cost := flags.Float64("max-cost-usd", 0, "stop the run past this `COST`")
	flags.StringArrayVar(&request.MemoryScopes, "memory-scope", nil, "give the members the memories of this `SCOPE`; repeatable")
	flags.StringVar((*string)(&request.IdempotencyKey), "idempotency-key", "", "with the same `KEY` again, get the first run instead of a second")
	metadataFlag(cmd, &request.Metadata)
	flags.BoolVarP(&detach, "detach", "d", false, "print the run's id and do not wait")
	completeFlag(cmd, "mode", oneOf(agora.RunModes()...))
	completeFlag(cmd, "agent", p.complete(targetChoices))
	completeFlag(cmd, "verifier", p.complete(targetChoices))
	completeFlag(cmd, "workspace", p.complete(workspaceChoices))

	cmd.RunE = p.connected(func(cmd *cobra.Command, store connection, args []string) (err error) {
		// To the store, zero is a budget that was left out.
		for _, name := range []string{"max-agents", "max-dispatches", "max-seconds"} {
			if n, _ := flags.GetInt(name); n == 0 && flags.Changed(name) {
				return cli.Usagef("--%s must be positive", name)
			}
		}
		budget.MaxTokens = ifGiven(cmd, "max-tokens", tokens)
		budget.MaxToolCalls = ifGiven(cmd, "max-tool-calls", toolCalls)
		budget.MaxCostUSD = ifGiven(cmd, "max-cost-usd", cost)
		request.Candidates = action.Candidates(agents...)
		if request.Prompt, err = readText("prompt", args); err != nil {
			return err
		}
		return p.coordinate(cmd.Context(), store, request, detach)
	})
	return cmd
}

func ifGiven[T any](cmd *cobra.Command, flag string, value *T) *T {
	if !cmd.Flags().Changed(flag) {
		return nil
	}
	return value
}

func (p *program) coordinate(ctx context.Context, store connection, request agora.RunRequest, detach bool) error {
	taskID, err := action.ResolveTaskID(ctx, store, string(request.TaskID))
	if err != nil {
		return err
	}
	request.TaskID = agora.Optional(taskID)
	params := agora.RunCreateParams{RunRequest: request, ParentID: config.Env(config.EnvDispatchID)}
	// Checked here too, because the wire would mend text that is not UTF-8.
	if err := params.Validate(); err != nil {
		return err
	}
	ctx, _ = cli.Shutdown(ctx)
	out := newScreen(true)
	defer out.close()
	run, err := submit(ctx, "run", &params.IdempotencyKey, out, func(ctx context.Context) (agora.Run, error) { return store.RunCreate(ctx, params) })
	switch {
	case err != nil:
		return err
	case detach:
		return cmp.Or(p.Print(run, action.OneLine(run.ID)), runOutcome(run))
	default:
		return p.watchRun(ctx, store, action.RunState{Run: run}, out)
	}
}
