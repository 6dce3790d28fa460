package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agora/agora/bridge/profile"
	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/textfile"
)

// onProfile makes cmd run on the profile that its --profile names.
func onProfile(cmd *cobra.Command, run func(profile.Profile) error) *cobra.Command {
	name := cmd.Flags().String("profile", "web", "`NAME` of DSH's profile")
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(*cobra.Command, []string) error {
		home, err := profile.Home()
		if err != nil {
			return err
		}
		target, err := profile.Named(home, *name)
		if err != nil {
			return cli.Usagef("--profile: %w", err)
		}
		err = run(target)
		_, malformed := errors.AsType[*profile.FileError](err)
		if _, clash := errors.AsType[profile.ClashError](err); malformed || clash {
			return fmt.Errorf("%w\nNothing was changed. Put that right, then run this command again", err)
		}
		return err
	}
	return cmd
}

// placement starts the JSON of install and uninstall.
type placement struct {
	Package string `json:"package"`
	Profile string `json:"profile"`
	Dir     string `json:"dir"`
}

func (p *program) bridgeInstallCommand(f *flavor) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Add the plugin to a DSH profile, or upgrade it",
		Long: `Add the plugin to a DSH profile, or upgrade it. Run it again after upgrading agora.

It adds an empty row to cordis.patch.yml unless you have one, and leaves your other
rows and comments as they are. It needs neither pnpm nor the network.`,
		Example: "  agora bridge install --profile web",
	}
	return onProfile(cmd, func(target profile.Profile) error { return p.install(cmd, f, target) })
}

func (p *program) install(cmd *cobra.Command, f *flavor, target profile.Profile) error {
	plugin := f.plugin()
	home, err := pluginHome(cmd, f)
	if err != nil {
		return err
	}
	home = cmp.Or(home, recordedHome(target, plugin))
	server, err := f.program(home)
	if err != nil {
		return err
	}
	done, err := target.Install(plugin, server)
	if err != nil {
		return err
	}
	verb, where, row, copied := "Installed", "profile", "kept as it is", ""
	if done.Upgraded {
		verb = "Upgraded"
	}
	if done.CreatedProfile {
		where = "the new profile"
	}
	if done.AddedRow {
		row = "added; settings go there"
	}
	if server.Temporary {
		copied = " (a copy, since go run deletes what it builds)"
	}
	lines := []string{
		fmt.Sprintf("%s %s in %s %s.", verb, plugin.Package, where, target.Name),
		fmt.Sprintf("  Program  %s%s", done.Program, copied),
		fmt.Sprintf("  Row      %s (%s)", done.Row.Place(), row),
	}
	if home != "" {
		lines = append(lines, "  Home     "+home)
	}
	for _, problem := range done.Problems {
		lines = append(lines, fmt.Sprintf("Warning: %s\n  Fix: %s", problem.Message, problem.Fix))
	}
	lines = append(lines, fmt.Sprintf("Next: start or restart `dsh --profile %s`, and %s.", textfile.Quote(target.Name), f.firstStep))
	return p.Print(struct {
		placement
		profile.Installation
	}{placement{plugin.Package, target.Name, target.Dir()}, done}, action.Sanitize(strings.Join(lines, "\n")))
}
