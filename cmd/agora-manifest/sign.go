package main

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"

	"github.com/spf13/cobra"

	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/manifest"
	"github.com/agora/agora/pkg/runtime/extension"
	"github.com/agora/agora/pkg/textfile"
	"github.com/agora/agora/signing"
)

func (p *program) signCommand() *cobra.Command {
	var keyPath, packagePath string
	var source passphraseSource
	cmd := &cobra.Command{
		Use:     "sign --key KEY --package PACKAGE MANIFEST",
		Short:   "Check a manifest, fill in the package's digest, and sign it in place",
		Example: "  agora-manifest sign --key acme.key --package hello-0.1.0.tgz hello-0.1.0.manifest.json",
		Args:    cli.Exactly(1),
		RunE: func(_ *cobra.Command, args []string) error {
			m, err := manifest.Read(args[0])
			if err != nil {
				return p.reject(args[0], nil, err)
			}
			key, err := readPrivateKey(keyPath, source)
			if _, named := errors.AsType[*fs.PathError](err); named {
				return err
			} else if err != nil {
				return fmt.Errorf("%s: %w", keyPath, err)
			}
			return p.sign(m, args[0], packagePath, key)
		},
	}
	cmd.Flags().StringVar(&keyPath, "key", "", "the private key, a PEM `FILE`")
	cmd.Flags().StringVar(&packagePath, "package", "", "the package, which may be any `FILE`")
	source.bind(cmd)
	cli.Require(cmd, "key", "package")
	return cmd
}

func readPrivateKey(path string, source passphraseSource) (ed25519.PrivateKey, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	key, err := signing.ParsePrivateKey(text, nil)
	if !errors.Is(err, signing.ErrNeedsPassphrase) {
		return key, err
	}
	passphrase, err := source.given()
	if err == nil && len(passphrase) == 0 {
		passphrase, err = askPassphrase("Passphrase of " + path + ": ")
	}
	if err != nil {
		return nil, err
	}
	return signing.ParsePrivateKey(text, passphrase)
}

func (p *program) sign(m *manifest.Manifest, path, packagePath string, key ed25519.PrivateKey) error {
	pkg, err := extension.OpenPackage(packagePath)
	if err != nil {
		return err
	}
	defer pkg.Close()
	if err := m.Sign(key, pkg); err != nil {
		return p.reject(path, m, err)
	}
	// A package with an entry file says what it is, and a node will hold the manifest to that.
	if entry, err := extension.PackageEntry(io.NewSectionReader(pkg, 0, math.MaxInt64)); err == nil {
		if err := entry.Matches(m); err != nil {
			return p.reject(path, m, err)
		}
	}
	text, err := m.Marshal()
	if err != nil {
		return err
	}
	if err := replaceFile(path, text); err != nil {
		return err
	}
	fingerprint := signing.Fingerprint(key.Public().(ed25519.PublicKey))
	return p.print(map[string]any{"path": path, "fingerprint": fingerprint, "manifest": m},
		fmt.Sprintf("Signed %s %s as %s, with the key %s\nOperators trust it with: %s",
			m.ID, m.Version, m.Publisher.KeyName(), fingerprint, suggest("trust", "add", m.Publisher.KeyName(), "KEY.pub")))
}
