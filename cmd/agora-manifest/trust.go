package main

import (
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/manifest"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/signing"
)

func (p *program) trustCommand() *cobra.Command {
	file := &trustFile{program: p}
	cmd := cli.Parent(&cobra.Command{Use: "trust", Short: "Say whose signatures count"})
	cmd.PersistentFlags().StringVar(&file.path, "trust", "", "the trust `FILE` (default the one that the home's nodes use: $AGORA_TRUST, trust in agora.json, or "+config.TrustFile+")")

	var expires, reason string
	add := &cobra.Command{
		Use:     "add PUBLISHER:KEY_ID PUBLIC_KEY",
		Short:   "Trust a publisher's key, or change when that ends",
		Example: "  agora-manifest trust add acme:1 acme.pub --expires 365d",
		Args:    cli.Exactly(2),
		RunE: func(_ *cobra.Command, args []string) error {
			until, err := parseExpiry(expires)
			if err != nil {
				return err
			}
			key, err := readPublicKey(args[1])
			if err != nil {
				return err
			}
			if publisher, _, _ := strings.Cut(args[0], ":"); !manifest.ValidID(publisher) {
				return cli.Usagef("no manifest can have the publisher %q: it %s", publisher, manifest.IDRule)
			}
			return file.change(args[0], func(t signing.Trust) error {
				if expires == "" {
					until = t[args[0]].ExpiresAt
				}
				return t.Add(args[0], key, until)
			})
		},
	}
	add.Flags().StringVar(&expires, "expires", "", "stop trusting it at this `TIME`: 2030-01-31 (UTC), 2030-01-31T12:00:00Z, 365d from now, or never")
	revoke := &cobra.Command{
		Use:     "revoke PUBLISHER:KEY_ID [PUBLIC_KEY]",
		Short:   "Stop trusting a key for good, under any name",
		Example: "  agora-manifest trust revoke acme:1 --reason 'laptop stolen'",
		Args:    cobra.RangeArgs(1, 2),
		RunE: func(_ *cobra.Command, args []string) error {
			return file.revoke(args[0], args[1:], reason)
		},
	}
	revoke.Flags().StringVar(&reason, "reason", "", "`TEXT` to show when the key is refused")
	cmd.AddCommand(add, revoke, &cobra.Command{
		Use: "list", Short: "List the keys", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return file.list() },
	})
	return cmd
}

func parseExpiry(text string) (time.Time, error) {
	if text == "" || text == "never" {
		return time.Time{}, nil
	}
	var fromNow config.Duration
	if fromNow.Set(text) == nil {
		return time.Now().Add(time.Duration(fromNow)).UTC().Truncate(time.Second), nil
	}
	for _, layout := range []string{time.DateOnly, time.RFC3339} {
		if t, err := time.Parse(layout, text); err == nil {
			return t, nil
		}
	}
	return time.Time{}, cli.Usagef("--expires must look like 2030-01-31, 2030-01-31T12:00:00Z, 365d or never, not %q", text)
}
