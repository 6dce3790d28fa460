package main

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/agora/agora/bridge/profile"
	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/pkg/textfile"
)

func (p *program) bridgeGenerateCommand(f *flavor) *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:   "generate --out DIR|FILE.tgz",
		Short: "Write the plugin's package, for `dsh plugin add`",
		Long: `Write the plugin's package, for "dsh plugin add". It has no dependency and no build
step, and starts this program by its full path. "install" does both steps.`,
		Example: "  agora bridge generate --out dsh-agora-plugin.tgz",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return p.generate(cmd, f, out) },
	}
	cmd.Flags().StringVar(&out, "out", "", "`PATH` of a new or empty folder, or of a .tgz or .tar.gz file")
	return cmd
}

func (p *program) generate(cmd *cobra.Command, f *flavor, out string) error {
	if out == "" {
		return cli.Usagef("name a folder or a .tgz file with --out")
	}
	out, err := filepath.Abs(out)
	if err != nil {
		return err
	}
	home, err := pluginHome(cmd, f)
	if err != nil {
		return err
	}
	server, err := f.program(home)
	if err == nil && server.Temporary {
		server.Path, err = p.keepInHome(server.Path)
	}
	if err != nil {
		return err
	}
	plugin := f.declare()
	if err := plugin.Generate(out, server.Program); err != nil {
		return err
	}
	return p.Print(struct {
		Package string `json:"package"`
		Out     string `json:"out"`
		Program string `json:"program"`
	}{plugin.Package, out, server.Path}, fmt.Sprintf("Wrote %s to %s. It runs %s.\nNext: dsh plugin --profile web add %s",
		plugin.Package, out, server.Path, textfile.Quote(out)))
}

// keepInHome copies a program that go run is about to delete.
func (p *program) keepInHome(path string) (string, error) {
	home, err := p.Home()
	if err == nil {
		err = home.Create()
	}
	if err != nil {
		return "", err
	}
	return profile.CopyProgram(path, home.Path("bin"))
}
