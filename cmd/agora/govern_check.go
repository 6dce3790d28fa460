package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/project"
	"github.com/agora/agora/pkg/scope"
)

func (p *program) governCheckCommand() *cobra.Command {
	var root string
	var entries []string
	cmd := &cobra.Command{
		Use:   "check --scope ENTRY PATH",
		Short: "Say whether a write scope allows a path, and why",
		Long: `Say whether a write scope allows a path, and why. PATH is absolute or relative
to the project, and need not exist. The exit status is 0 if it is allowed, and 1
if it is denied.`,
		Example: `  agora govern check --scope src/ --scope '*.md' src/main.c`,
		Args:    cli.Exactly(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if info, err := os.Stat(root); err != nil || !info.IsDir() {
				return cli.Usagef("--project %s is not a folder", root)
			}
			verdict := checkScope(root, entries, strings.ReplaceAll(strings.TrimSpace(args[0]), `\`, "/"))
			word, status := "allowed", error(nil)
			if !verdict.Allowed {
				word, status = "denied", cli.ErrAnsweredNo
			}
			if err := p.Print(verdict, action.Sanitize(word+": "+verdict.Reason)); err != nil {
				return err
			}
			return status
		},
	}
	projectFlag(cmd, &root)
	cmd.Flags().StringArrayVar(&entries, "scope", nil, "an `ENTRY` of the scope: a file, a folder/ or a glob; repeatable")
	cli.Require(cmd, "scope")
	return cmd
}

func checkScope(root string, entries []string, path string) scope.Verdict {
	governed, err := project.Load(root)
	if err != nil && !errors.Is(err, project.ErrAbsent) {
		return scope.Verdict{Path: path, Reason: fmt.Sprintf("an invalid project file blocks every write. %v", err)}
	}
	if governed != nil {
		for _, warning := range governed.Warnings {
			fmt.Fprintln(os.Stderr, action.Sanitize("agora: warning: "+project.File+": "+warning))
		}
	}
	parsed, err := scope.Parse(entries)
	if err != nil {
		return scope.Verdict{Path: path, Reason: err.Error()}
	}
	verdict := parsed.Check(root, path)
	if verdict.Allowed && governed != nil && governed.Protects(verdict.Path) {
		verdict.Reason += "; the project also lists it in authority.protected_paths"
	}
	return verdict
}
