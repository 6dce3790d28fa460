package main

import (
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/app/attach"
)

func (p *program) nodeCredentialsCommand() *cobra.Command {
	return cli.Parent(&cobra.Command{
		Use:   "node-credentials",
		Short: "Manage the tokens of nodes",
		Long:  "Manage the tokens of nodes. A node's token reaches only that node's routes.\nThe output is indented JSON.",
		Example: `  agora node-credentials issue laptop --label 'work laptop'
  export AGORA_NODE_API_TOKEN=$(agora node-credentials issue laptop --token-only)`,
	}, p.credentialIssueCommand(), p.credentialListCommand(), p.credentialRotateCommand(), p.credentialRevokeCommand())
}

// credentialCommand completes a command whose first argument is a node.
func (p *program) credentialCommand(cmd *cobra.Command, run func(cmd *cobra.Command, store connection, args []string) (any, error)) *cobra.Command {
	cmd.ValidArgsFunction = firstArgument(p.complete(nodeChoices))
	cmd.RunE = p.connected(func(cmd *cobra.Command, store connection, args []string) error {
		// Without a node, the same operations would reach client tokens.
		if err := agora.CheckName("NODE", args[0]); err != nil {
			return err
		}
		result, err := run(cmd, store, args)
		if err != nil {
			return err
		}
		if only, _ := cmd.Flags().GetBool(tokenOnly); only {
			_, err := fmt.Println(action.OneLine(result.(agora.IssuedCredential).Token))
			return err
		}
		text, err := json.Marshal(result, jsontext.WithIndent("  "))
		if err == nil {
			_, err = fmt.Printf("%s\n", text)
		}
		return err
	})
	return cmd
}

const (
	tokenOnly      = "token-only"
	tokenOnlyUsage = "print only the token"
)

func (p *program) credentialIssueCommand() *cobra.Command {
	var params agora.CredentialIssueParams
	var scopes []string
	cmd := p.credentialCommand(&cobra.Command{
		Use:   "issue NODE",
		Short: "Make a token for a node, and print it once",
		Args:  cli.Exactly(1),
	}, func(cmd *cobra.Command, store connection, args []string) (any, error) {
		params.NodeID = args[0]
		for _, scope := range scopes {
			params.Scopes = append(params.Scopes, agora.Scope(scope))
		}
		if !cmd.Flags().Changed("scope") {
			params.Scopes = agora.NodeScopes()
		}
		return store.CredentialIssue(cmd.Context(), params)
	})
	cmd.Flags().StringSliceVar(&scopes, "scope", nil, "allow only this `SCOPE`: heartbeat, dispatch or delivery; repeatable (default all three)")
	cmd.Flags().Bool(tokenOnly, false, tokenOnlyUsage)
	issueFlags(cmd.Flags(), &params)
	completeFlag(cmd, "scope", oneOf(agora.NodeScopes()...))
	return cmd
}

func (p *program) credentialListCommand() *cobra.Command {
	return p.credentialCommand(&cobra.Command{
		Use:   "list NODE",
		Short: "List a node's credentials, without their secrets",
		Args:  cli.Exactly(1),
	}, func(cmd *cobra.Command, store connection, args []string) (any, error) {
		return attach.Credentials(cmd.Context(), store, args[0])
	})
}

func (p *program) credentialRotateCommand() *cobra.Command {
	var params agora.CredentialRotateParams
	cmd := p.credentialCommand(&cobra.Command{
		Use:   "rotate NODE ID",
		Short: "Replace a credential with a new one that has the same rights",
		Args:  cli.Exactly(2),
	}, func(cmd *cobra.Command, store connection, args []string) (any, error) {
		params.NodeID, params.ID = args[0], args[1]
		return store.CredentialRotate(cmd.Context(), params)
	})
	cmd.Flags().Bool(tokenOnly, false, tokenOnlyUsage)
	overlapFlag(cmd.Flags(), &params)
	return cmd
}

func (p *program) credentialRevokeCommand() *cobra.Command {
	return p.credentialCommand(&cobra.Command{
		Use:   "revoke NODE ID",
		Short: "End a credential at once",
		Args:  cli.Exactly(2),
	}, func(cmd *cobra.Command, store connection, args []string) (any, error) {
		return store.CredentialRevoke(cmd.Context(), agora.CredentialParams{NodeID: args[0], ID: args[1]})
	})
}
