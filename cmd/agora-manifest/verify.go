package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/manifest"
	"github.com/agora/agora/pkg/runtime/extension"
	"github.com/agora/agora/signing"
)

// keySource is the pair of flags that say whose signatures count.
type keySource struct{ key, trust string }

func (s *keySource) bind(cmd *cobra.Command) {
	cmd.Flags().StringVar(&s.key, "key", "", "trust this public key, a PEM `FILE`")
	cmd.Flags().StringVar(&s.trust, "trust", "", "trust the keys in this trust `FILE`")
	cmd.MarkFlagsMutuallyExclusive("key", "trust")
}

func (s *keySource) keys() (manifest.Keys, error) {
	if s.key == "" {
		return signing.ReadTrust(s.trust)
	}
	key, err := readPublicKey(s.key)
	return manifest.OneKey(key), err
}

// verdict is the JSON of verify, and of any command that rejects a manifest.
type verdict struct {
	Valid    bool               `json:"valid"`
	Problems manifest.Problems  `json:"problems"`
	Manifest *manifest.Manifest `json:"manifest,omitzero"`
}

// reject reports err, with every problem if it is the manifest's fault.
func (p *program) reject(path string, m *manifest.Manifest, err error) error {
	problems, ok := errors.AsType[manifest.Problems](err)
	if !ok {
		return err
	}
	var printErr error
	if p.JSON {
		printErr = cli.PrintJSON(verdict{Problems: problems, Manifest: m})
	}
	return cmp.Or(printErr, fmt.Errorf("%s is rejected:\n%w", path, err))
}

func (p *program) verifyCommand() *cobra.Command {
	var source keySource
	var packagePath string
	cmd := &cobra.Command{
		Use:     "verify (--key PUB | --trust FILE) --package PACKAGE MANIFEST",
		Short:   "Check a manifest's rules, its signature and its package, and list every problem",
		Example: "  agora-manifest verify --key acme.pub --package hello-0.1.0.tgz hello-0.1.0.manifest.json",
		Args:    cli.Exactly(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if source == (keySource{}) {
				return cli.Usagef("say whose signature counts: --key with the publisher's .pub file, or --trust with a trust file, such as ~/.agora/trust.json")
			}
			keys, err := source.keys()
			if err != nil {
				return err
			}
			pkg, err := extension.OpenPackage(packagePath)
			if err != nil {
				return err
			}
			defer pkg.Close()
			m, err := manifest.Read(args[0])
			if err == nil {
				err = m.Verify(keys, pkg)
			}
			if err != nil {
				return p.reject(args[0], m, err)
			}
			return p.print(verdict{Valid: true, Manifest: m}, fmt.Sprintf("%s %s is valid, signed as %s", m.ID, m.Version, shown(m.Publisher.KeyName())))
		},
	}
	source.bind(cmd)
	cmd.Flags().StringVar(&packagePath, "package", "", "the package `FILE`")
	cli.Require(cmd, "package")
	return cmd
}
