package main

import (
	"github.com/spf13/cobra"

	"github.com/agora/agora/cmd/internal/cli"
)

func (p *program) governCommand() *cobra.Command {
	return cli.Parent(&cobra.Command{
		Use:   "govern",
		Short: "Govern a project's changes: write scopes, consent and test evidence",
	}, p.governInitCommand(), p.governCheckCommand(), p.orGacStore(p.governStatusCommand()), p.orGacStore(p.governAuditCommand()))
}

// projectFlag adds the flag that names a governed project's root.
func projectFlag(cmd *cobra.Command, root *string) {
	cmd.Flags().StringVar(root, "project", ".", "the project's root `DIR`")
	_ = cmd.MarkFlagDirname("project") // fails only for a flag that does not exist
}
