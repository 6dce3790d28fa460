package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/app/attach"
)

func (p *program) tokensCommand() *cobra.Command {
	return cli.Parent(&cobra.Command{
		Use:   "tokens",
		Short: "Manage the tokens of clients, such as A2A agents",
		Long: `Manage the tokens of clients. A client sends work and sees only its own.
Its work belongs to its name, so it outlives any one token.`,
		Example: `  TOKEN=$(agora tokens issue hermes --target dsh:local:claude)
  agora tokens revoke hermes`,
	}, p.tokensIssueCommand(), p.tokensListCommand(), p.tokensRotateCommand(), p.tokensRevokeCommand())
}

func (p *program) tokensIssueCommand() *cobra.Command {
	var params agora.CredentialIssueParams
	cmd := &cobra.Command{
		Use:               "issue NAME",
		Short:             "Make a token for a client, and print it once",
		Args:              cli.Exactly(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: p.connected(func(cmd *cobra.Command, store connection, args []string) error {
			params.Client = args[0]
			issued, err := store.CredentialIssue(cmd.Context(), params)
			if err != nil {
				return err
			}
			return p.printToken(issued)
		}),
	}
	cmd.Flags().StringSliceVar(&params.Targets, "target", nil, "allow only this `REF`, as dsh:<node>:<agent>; repeatable (default all)")
	issueFlags(cmd.Flags(), &params)
	completeFlag(cmd, "target", p.complete(targetChoices))
	return cmd
}

func (p *program) tokensListCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List client tokens, without their secrets",
		Args:  cobra.NoArgs,
		RunE: p.connected(func(cmd *cobra.Command, store connection, _ []string) error {
			tokens, err := attach.Credentials(cmd.Context(), store, "")
			if err != nil {
				return err
			}
			if len(tokens) == 0 {
				return p.Print(tokens, "No tokens yet. Issue one with: "+store.self.Line("tokens", "issue", "NAME"))
			}
			return p.Print(tokens, tokenTable(tokens))
		}),
	}
}

func (p *program) tokensRotateCommand() *cobra.Command {
	var params agora.CredentialRotateParams
	cmd := &cobra.Command{
		Use:               "rotate ID|NAME",
		Short:             "Replace a token with a new one that has the same rights",
		Args:              cli.Exactly(1),
		ValidArgsFunction: firstArgument(p.complete(tokenChoices)),
		RunE: p.connected(func(cmd *cobra.Command, store connection, args []string) error {
			tokens, err := store.findTokens(cmd.Context(), args[0], agora.CredentialActive)
			if err != nil {
				return err
			}
			if len(tokens) > 1 {
				return fmt.Errorf("%s has more than one token; give the id of one:\n%s", args[0], tokenTable(tokens))
			}
			params.ID = tokens[0].ID
			issued, err := store.CredentialRotate(cmd.Context(), params)
			if err != nil {
				return err
			}
			return p.printToken(issued)
		}),
	}
	overlapFlag(cmd.Flags(), &params)
	return cmd
}

func (p *program) tokensRevokeCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "revoke ID|NAME",
		Short:             "End one token, or all of a client's, at once",
		Args:              cli.Exactly(1),
		ValidArgsFunction: firstArgument(p.complete(tokenChoices)),
		RunE: p.connected(func(cmd *cobra.Command, store connection, args []string) error {
			tokens, err := store.findTokens(cmd.Context(), args[0], agora.CredentialActive, agora.CredentialRotated)
			if err != nil {
				return err
			}
			for i, token := range tokens {
				if tokens[i], err = store.CredentialRevoke(cmd.Context(), agora.CredentialParams{ID: token.ID}); err != nil {
					return err
				}
			}
			return p.Print(tokens, tokenTable(tokens))
		}),
	}
}

// printToken puts nothing but the token on stdout, so that $(...) captures it.
func (p *program) printToken(issued agora.IssuedCredential) error {
	if !p.JSON {
		fmt.Fprintf(os.Stderr, "Token %s for %s. It is shown only this once:\n", action.OneLine(issued.Credential.ID), action.OneLine(issued.Credential.Client))
	}
	return p.Print(issued, action.OneLine(issued.Token))
}

// findTokens returns the token with this id, or else the tokens in the given
// states of the client with this name. Finding none is an error.
func (c connection) findTokens(ctx context.Context, idOrName string, states ...agora.CredentialStatus) ([]agora.Credential, error) {
	tokens, err := attach.Credentials(ctx, c, "")
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(tokens, func(t agora.Credential) bool { return t.ID == idOrName }); i >= 0 {
		return tokens[i : i+1], nil
	}
	tokens = slices.DeleteFunc(tokens, func(t agora.Credential) bool {
		return string(t.Client) != idOrName || !slices.Contains(states, t.Status)
	})
	if len(tokens) == 0 {
		return nil, fmt.Errorf("no working token has the id or name %q; list them with: %s", idOrName, c.self.Line("tokens", "list"))
	}
	return tokens, nil
}

func tokenChoices(ctx context.Context, store connection, _ string) (all []cobra.Completion, err error) {
	tokens, err := attach.Credentials(ctx, store, "")
	for _, t := range tokens {
		if t.Status == agora.CredentialActive {
			all = append(all, action.OneLine(t.Client))
		}
	}
	return agora.SortedSet(all), err
}

func tokenTable(tokens []agora.Credential) string {
	when := func(t agora.Time) string {
		if t == 0 {
			return "never"
		}
		return t.Std().Local().Format(time.DateTime)
	}
	rows := [][]string{{"ID", "NAME", "STATUS", "TARGETS", "EXPIRES", "LAST USED", "LABEL"}}
	for _, t := range tokens {
		rows = append(rows, []string{t.ID, string(t.Client), string(t.Status),
			cmp.Or(strings.Join(t.Targets, ", "), "all"), when(t.ExpiresAt), when(t.LastUsedAt), string(t.Label)})
	}
	return action.Table(rows)
}

// issueFlags adds the flags that issuing any token takes.
func issueFlags(flags *pflag.FlagSet, params *agora.CredentialIssueParams) {
	flags.IntVar(&params.ExpiresInSeconds, "expires-seconds", 0, "stop working after `N` seconds, from 60 to a year (default never)")
	flags.StringVar((*string)(&params.Label), "label", "", "`TEXT` to recognise the token by")
}

// overlapFlag adds the flag that rotating any token takes.
func overlapFlag(flags *pflag.FlagSet, params *agora.CredentialRotateParams) {
	params.OverlapSeconds = flags.Int("overlap-seconds", agora.DefaultOverlapSeconds, "let the old token work for `N` more seconds")
}
