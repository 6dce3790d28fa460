package main

import (
	"crypto/ed25519"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/signing"
)

func (p *program) keygenCommand() *cobra.Command {
	var name string
	var ask bool
	var source passphraseSource
	cmd := &cobra.Command{
		Use:     "keygen --out NAME",
		Short:   "Make a signing key: NAME.key to keep, and NAME.pub to hand out",
		Example: "  agora-manifest keygen --out acme --ask-passphrase",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if name = strings.TrimSuffix(name, ".key"); name == "" || os.IsPathSeparator(name[len(name)-1]) {
				return cli.Usagef("--out needs a name, such as --out acme")
			}
			read := source.given
			if ask {
				read = askNewPassphrase
			}
			passphrase, err := read()
			if err != nil {
				return err
			}
			return p.keygen(name, passphrase)
		},
	}
	cmd.Flags().StringVar(&name, "out", "", "write `NAME`.key and NAME.pub")
	cmd.Flags().BoolVar(&ask, "ask-passphrase", false, "encrypt the key with a passphrase typed on the terminal")
	source.bind(cmd)
	cli.Require(cmd, "out")
	cmd.MarkFlagsMutuallyExclusive("ask-passphrase", "passphrase-file")
	return cmd
}

func (p *program) keygen(name string, passphrase []byte) error {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return err
	}
	text, err := signing.MarshalPrivateKey(private, passphrase)
	if err != nil {
		return err
	}
	made := struct {
		PrivateKey  string `json:"private_key"`
		PublicKey   string `json:"public_key"`
		Fingerprint string `json:"fingerprint"`
		Encrypted   bool   `json:"encrypted"`
	}{name + ".key", name + ".pub", signing.Fingerprint(public), len(passphrase) > 0}
	if err := createFile(made.PrivateKey, text, 0o600); err != nil {
		return err
	}
	if err := createFile(made.PublicKey, signing.MarshalPublicKey(public), 0o644); err != nil {
		_ = os.Remove(made.PrivateKey)
		return err
	}
	protection := "not encrypted"
	if made.Encrypted {
		protection = "encrypted"
	}
	return p.print(made, fmt.Sprintf("Private key  %s (%s; keep it to yourself)\nPublic key   %s (give it to operators)\nFingerprint  %s",
		made.PrivateKey, protection, made.PublicKey, made.Fingerprint))
}
