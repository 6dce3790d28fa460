package main

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/spf13/cobra"

	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/manifest"
	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/signing"
)

func (p *program) trustCommand() *cobra.Command {
	file := &trustFile{program: p}
	cmd := &cobra.Command{
		Use:   "trust",
		Short: "Say whose signatures count",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.PersistentFlags().StringVar(&file.path, "trust", "", "the trust `FILE` (default "+config.TrustFile+" in the home, which nodes use)")

	var expires, reason string
	add := &cobra.Command{
		Use:     "add PUBLISHER:KEY_ID PUBLIC_KEY",
		Short:   "Trust a publisher's key, or change when that ends",
		Example: "  agora-manifest trust add acme:1 acme.pub --expires 365d",
		Args:    cobra.ExactArgs(2),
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

type trustFile struct {
	*program
	path string
}

// locate settles the path, and makes the home if the file is to be written there.
func (f *trustFile) locate(toWrite bool) error {
	if f.path != "" {
		return nil
	}
	home, err := f.Home()
	if f.path = home.Path(config.TrustFile); err == nil && toWrite {
		err = home.Create()
	}
	return err
}

func (f *trustFile) read() (signing.Trust, error) {
	t, err := signing.ReadTrust(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return signing.Trust{}, nil
	}
	return t, err
}

// change takes turns with other changes, so that an add cannot undo a revocation.
func (f *trustFile) change(name string, edit func(signing.Trust) error) error {
	if err := f.locate(true); err != nil {
		return err
	}
	turn := flock.New(f.path + ".lock")
	if err := turn.Lock(); err != nil {
		return err
	}
	defer turn.Close()
	t, err := f.read()
	if err != nil {
		return err
	}
	if err := edit(t); err != nil {
		return rejection{fmt.Errorf("%s: %w", f.path, err)}
	}
	text, err := t.Marshal()
	if err == nil {
		err = replaceFile(f.path, text)
	}
	if err != nil {
		return err
	}
	key := listKey(t, name)
	return f.print(key, fmt.Sprintf("%s is %s in %s\nFingerprint  %s\nExpires      %s", shown(name), key.Status, f.path, key.Fingerprint, key.expires()))
}

// revoke takes the key's file for a name that is trusted elsewhere, as in a DSH row.
func (f *trustFile) revoke(name string, keyFiles []string, reason string) (err error) {
	var key ed25519.PublicKey
	if len(keyFiles) > 0 {
		if key, err = readPublicKey(keyFiles[0]); err != nil {
			return err
		}
	}
	return f.change(name, func(t signing.Trust) error {
		entry, known := t[name]
		switch {
		case key == nil && !known:
			return fmt.Errorf("it has no key %q; to revoke one that is trusted elsewhere, add its .pub file to the command", name)
		case key != nil && !key.Equal(entry.Key):
			if err := t.Add(name, key, time.Time{}); err != nil {
				return err
			}
		}
		return t.Revoke(name, reason)
	})
}

type listedKey struct {
	Name string `json:"name"`
	// Status is "trusted", "expired" or "revoked".
	Status      string    `json:"status"`
	Fingerprint string    `json:"fingerprint"`
	ExpiresAt   time.Time `json:"expires_at,omitzero"`
	RevokedAt   time.Time `json:"revoked_at,omitzero"`
	Reason      string    `json:"reason,omitzero"`
}

func (k listedKey) expires() string {
	if k.ExpiresAt.IsZero() {
		return "never"
	}
	return k.ExpiresAt.UTC().Format(time.RFC3339)
}

func listKey(t signing.Trust, name string) listedKey {
	entry := t[name]
	key := listedKey{name, "trusted", signing.Fingerprint(entry.Key), entry.ExpiresAt, entry.RevokedAt, entry.Reason}
	if _, err := t.Key(name); errors.Is(err, signing.ErrRevoked) {
		key.Status = "revoked"
	} else if err != nil {
		key.Status = "expired"
	}
	return key
}

func (f *trustFile) list() error {
	if err := f.locate(false); err != nil {
		return err
	}
	t, err := f.read()
	if err != nil {
		return err
	}
	var keys []listedKey
	rows := [][]string{{"NAME", "STATUS", "EXPIRES", "FINGERPRINT", "REASON"}}
	for _, name := range t.Names() {
		key := listKey(t, name)
		keys, rows = append(keys, key), append(rows, []string{name, key.Status, key.expires(), key.Fingerprint, key.Reason})
	}
	if len(keys) == 0 {
		return f.print(keys, f.path+" trusts no key. Add one with: "+suggest("trust", "add", "PUBLISHER:KEY_ID", "KEY.pub"))
	}
	return f.print(keys, action.Table(rows))
}
