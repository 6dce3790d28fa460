package main

import (
	"github.com/spf13/cobra"

	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
)

func (p *program) replyCommand() *cobra.Command {
	var in action.DispatchReplyInput
	cmd := &cobra.Command{
		Use:   "reply (ID | --context NAME) [TEXT...]",
		Short: "Answer an agent's question, or steer an agent that is working",
		Long: `Answer an agent's question with an option's number or label, or in any words.
With no question open, the text steers the agent, if that agent can be steered.
With no TEXT, or with -, it is read from stdin.

A tool permission takes yes or no, but only if the agent's operator has left its
permissions to the caller. Otherwise a person decides it in the dashboard.`,
		Example: `  agora reply 3f2a 2
  agora reply --context release "Use the staging database"`,
		ValidArgsFunction: firstArgument(p.complete(dispatchChoices(agora.Claimed))),
		RunE: p.connected(func(cmd *cobra.Command, store connection, args []string) (err error) {
			if in.ContextID == "" {
				if len(args) == 0 {
					return cli.Usagef("usage: %s", cmd.UseLine())
				}
				in.DispatchID, args = args[0], args[1:]
			}
			if in.Text, err = readText("reply", args); err != nil {
				return err
			}
			return perform(p, cmd, store, action.DispatchReply, in)
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&in.ContextID, "context", "", "in place of an ID, answer the question of the conversation `NAME`")
	flags.StringVar(&in.AskID, "ask", "", "answer the question with this `ID` or nothing")
	flags.StringVar(&in.IdempotencyKey, "idempotency-key", "", "with the same `KEY` again, the reply is not sent twice")
	return cmd
}
