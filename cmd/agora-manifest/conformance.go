package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/manifest"
	"github.com/agora/agora/manifest/conformance"
	"github.com/agora/agora/pkg/runtime/extension"
)

func (p *program) conformanceCommand() *cobra.Command {
	var manifestPath string
	var opts conformance.Options
	cmd := &cobra.Command{
		Use:   "conformance PACKAGE | FOLDER",
		Short: "Run an extension, and check that it behaves",
		Long: `Run an extension, and check that it behaves. This runs its code as you, and checks
no signature: verify a package that is not your own first.`,
		Example: "  agora-manifest conformance hello-0.1.0.tgz",
		Args:    cli.Exactly(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if _, missing := os.Stat(extension.ManifestPath(args[0])); manifestPath == "" && missing == nil {
				manifestPath = extension.ManifestPath(args[0])
			}
			if manifestPath != "" {
				if opts.Manifest, err = manifest.Read(manifestPath); err != nil {
					return p.reject(manifestPath, nil, err)
				}
			}
			scratch, err := os.MkdirTemp("", "agora-conformance-")
			if err != nil {
				return err
			}
			defer os.RemoveAll(scratch)
			pkg, err := unpackAny(args[0], scratch)
			if err != nil {
				return err
			}
			defer pkg.Close()
			ctx, _ := cli.Shutdown(cmd.Context())
			report := conformance.Run(ctx, pkg.Extension(), &opts)
			if ctx.Err() != nil {
				return cli.ErrInterrupted
			}
			return p.printReport(report)
		},
	}
	cmd.Flags().StringVar(&manifestPath, "manifest", "", "the manifest `FILE` to compare with (default NAME.manifest.json beside NAME.tgz, if there is one)")
	cmd.Flags().DurationVar(&opts.Timeout, "timeout", conformance.DefaultTimeout, "give each call of the extension this long")
	return cmd
}

// unpackAny packs a folder first, so that what is checked is what would ship.
func unpackAny(path, scratch string) (*extension.Package, error) {
	var source io.ReadCloser
	info, err := os.Stat(path)
	if err == nil && info.IsDir() {
		source, err = packTemporary(path, scratch)
	} else if err == nil {
		source, err = os.Open(path)
	}
	if err != nil {
		return nil, err
	}
	defer source.Close()
	pkg, err := extension.Unpack(source, scratch)
	if err != nil {
		return nil, rejection{fmt.Errorf("%s: %w", path, err)}
	}
	return pkg, nil
}

func (p *program) printReport(report *conformance.Report) error {
	lines := make([]string, len(report.Checks))
	for i, c := range report.Checks {
		lines[i] = strings.TrimSpace(fmt.Sprintf("%-8s %-21s %s", c.Status, c.Name, c.Message))
	}
	passed := report.Err() == nil
	err := p.print(map[string]any{"passed": passed, "checks": report.Checks}, strings.Join(lines, "\n"))
	if err == nil && !passed {
		err = rejection{errors.New("the extension does not conform")}
	}
	return err
}
