package main

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/gofrs/flock"

	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/signing"
)

// trustFile is the file that the trust commands read and change.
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
	if err == nil {
		f.path, err = home.TrustPath()
	}
	if err == nil && toWrite {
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
	// Only entries with the same key bear on one another.
	sameKey := map[string]signing.Trust{}
	for name, entry := range t {
		if sameKey[string(entry.Key)] == nil {
			sameKey[string(entry.Key)] = signing.Trust{}
		}
		sameKey[string(entry.Key)][name] = entry
	}
	var keys []listedKey
	rows := [][]string{{"NAME", "STATUS", "EXPIRES", "FINGERPRINT", "REASON"}}
	for _, name := range t.Names() {
		key := listKey(sameKey[string(t[name].Key)], name)
		keys, rows = append(keys, key), append(rows, []string{name, key.Status, key.expires(), key.Fingerprint, key.Reason})
	}
	if len(keys) == 0 {
		return f.print(keys, f.path+" trusts no key. Add one with: "+suggest("trust", "add", "PUBLISHER:KEY_ID", "KEY.pub"))
	}
	return f.print(keys, action.Table(rows))
}
