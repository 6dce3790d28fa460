package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http/httptrace"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/textfile"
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

// readText returns a prompt or a reply, from the arguments or from stdin.
func readText(what string, args []string) (string, error) {
	switch {
	case len(args) == 0 && isTerminal(os.Stdin):
		return "", cli.Usagef("give a %s, as arguments or on stdin", what)
	case !adjacent(args, os.Args):
		return "", cli.Usagef("a flag stands inside the %[1]s; quote the %[1]s, or put the flag before it", what)
	case len(args) > 1 || (len(args) == 1 && args[0] != "-"):
		return strings.Join(args, " "), nil
	}
	text, err := textfile.ReadAll(os.Stdin, agora.MaxPromptChars*utf8.UTFMax)
	if errors.Is(err, textfile.ErrTooLarge) {
		return "", agora.Invalidf(what, "is longer than %d characters", agora.MaxPromptChars)
	}
	return asTyped(string(text)), err
}

// asTyped undoes what saving adds to a text: newlines at its end, and CRLF. Mixed
// line ends, as in a diff, are content and stay.
func asTyped(text string) string {
	if strings.Count(text, "\r\n") == strings.Count(text, "\n") {
		text = strings.ReplaceAll(text, "\r\n", "\n")
	}
	return strings.TrimRight(text, "\n")
}

// adjacent reports whether words stand together in the command line.
func adjacent(words, commandLine []string) bool {
	if dashes := slices.Index(commandLine, "--"); dashes >= 0 {
		commandLine = slices.Concat(commandLine[:dashes], commandLine[dashes+1:])
	}
	for i := range len(commandLine) - len(words) + 1 {
		if slices.Equal(commandLine[i:i+len(words)], words) {
			return true
		}
	}
	return false
}

func (p *program) run(ctx context.Context, store connection, request agora.Request, detach bool) error {
	// Checked here too, because the wire would mend text that is not UTF-8.
	taskID, err := action.ResolveTaskID(ctx, store, string(request.TaskID))
	if err != nil {
		return err
	}
	request.TaskID = agora.Optional(taskID)
	params := agora.DispatchCreateParams{Request: request}
	if err := params.Validate(); err != nil {
		return err
	}
	ctx, _ = cli.Shutdown(ctx)
	out := newScreen(true)
	defer out.close()
	d, err := create(ctx, "dispatch", &params.IdempotencyKey, out, func(ctx context.Context) (agora.Dispatch, error) {
		return store.DispatchCreate(ctx, params)
	})
	switch {
	case err != nil:
		return err
	case detach:
		return p.Print(d, oneLine(d.ID))
	case p.JSON:
		return watch(ctx, store, d, out, &finalDispatch{ctx: ctx, store: store, id: d.ID})
	default:
		return watch(ctx, store, d, out, answerView(ctx, store, d.ID, out))
	}
}

// createPatience is how long a create that may have been stored is repeated.
const createPatience = time.Minute

// create stores a dispatch or a run. Once a request has left, that may exist whatever
// the error, so it is repeated under key, which send must use. Until then, it fails at once.
func create[T any](ctx context.Context, noun string, key *agora.Optional, out *screen, send func(context.Context) (T, error)) (T, error) {
	if *key == "" {
		*key = agora.Optional("cli:" + rand.Text())
	}
	var sent atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteHeaders: func() { sent.Store(true) }})
	patient, cancel := context.WithTimeout(ctx, createPatience)
	defer cancel()
	defer out.status("")
	unconfirmed := func(err error) bool {
		return err != nil && sent.Load() && (agora.Retryable(err) || patient.Err() != nil)
	}
	d, err := agora.Resend(patient, func() (T, error) {
		d, err := send(patient)
		if unconfirmed(err) {
			out.alert("the server did not confirm the " + noun + "; sending it again")
		}
		return d, err
	}, unconfirmed)
	if !unconfirmed(err) {
		return d, err
	}
	advice := fmt.Sprintf("The %s may have been stored. Repeat the command with --idempotency-key %s, and it cannot run twice",
		noun, cli.Quote(string(*key)))
	if ctx.Err() != nil {
		out.note(advice)
		return d, cli.ErrInterrupted
	}
	return d, advised{agora.Errorf(agora.ErrUnavailable, "%v\n%s", err, advice)}
}

// finalDispatch prints the dispatch as JSON once it has ended.
type finalDispatch struct {
	ctx   context.Context
	store connection
	id    string
}

func (*finalDispatch) show(agora.Event) error { return nil }

func (v *finalDispatch) finish(agora.Outcome) error {
	var backoff agora.Backoff
	for {
		d, err := v.store.DispatchGet(v.ctx, agora.DispatchGetParams{ID: v.id})
		if err == nil {
			return cli.PrintJSON(d)
		}
		if !agora.Retryable(err) || backoff.Sleep(v.ctx) != nil {
			return err
		}
	}
}
