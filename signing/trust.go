package signing

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Trust maps publisher-id:key-id to the key that may sign under that name.
//
// In a file it is one JSON object. Each value is a PEM public key, as in
// dsh-agora's trustedPublicKeys, or an object with the fields of [TrustedKey].
type Trust map[string]TrustedKey

// TrustedKey is one entry of a [Trust]. A zero time means never.
type TrustedKey struct {
	Key       ed25519.PublicKey
	ExpiresAt time.Time
	RevokedAt time.Time
	// Reason says why the key was revoked.
	Reason string
}

// The errors of [Trust.Key].
var (
	ErrUntrusted = errors.New("is not a trusted key")
	ErrRevoked   = errors.New("has been revoked")
	ErrExpired   = errors.New("has expired")
)

// Key returns the key of that name, if it may sign now. A signature carries no
// date, so an expired or revoked key fails whenever it signed.
func (t Trust) Key(name string) (ed25519.PublicKey, error) { return Trusts{t}.Key(name) }

// Trusts is trust from several places.
type Trusts []Trust

// Key is [Trust.Key] of the first that has the name, but any of them can revoke
// that key, or have it expire.
func (ts Trusts) Key(name string) (ed25519.PublicKey, error) {
	first := slices.IndexFunc(ts, func(t Trust) bool { return t[name].Key != nil })
	if first < 0 {
		return nil, fmt.Errorf("%q %w", name, ErrUntrusted)
	}
	key := ts[first][name].Key
	for _, t := range ts {
		if err := t.checkNotRevoked(name, key); err != nil {
			return nil, err
		}
	}
	for _, t := range ts {
		if entry := t[name]; entry.Key.Equal(key) && !entry.ExpiresAt.IsZero() && !time.Now().Before(entry.ExpiresAt) {
			return nil, fmt.Errorf("%q %w, on %s", name, ErrExpired, entry.ExpiresAt.UTC().Format(time.RFC3339))
		}
	}
	return key, nil
}

// checkNotRevoked goes by the key itself, since a stolen key is stolen under every name.
func (t Trust) checkNotRevoked(name string, key ed25519.PublicKey) error {
	for _, other := range t.Names() {
		entry := t[other]
		if entry.RevokedAt.IsZero() || !entry.Key.Equal(key) {
			continue
		}
		err := fmt.Errorf("%q %w, on %s", name, ErrRevoked, entry.RevokedAt.UTC().Format(time.DateOnly))
		if other != name {
			err = fmt.Errorf("%w, under the name %q", err, other)
		}
		if entry.Reason != "" {
			err = fmt.Errorf("%w: %s", err, entry.Reason)
		}
		return err
	}
	return nil
}

// Names returns the names in order.
func (t Trust) Names() []string { return slices.Sorted(maps.Keys(t)) }

// Add trusts a key under a name, or changes its expiry. It refuses to give a
// name another key, and to trust a revoked key again.
func (t Trust) Add(name string, key ed25519.PublicKey, expiresAt time.Time) error {
	if err := checkName(name); err != nil {
		return err
	}
	if old, known := t[name]; known && !old.Key.Equal(key) {
		return fmt.Errorf("%q already names another key; a new key needs a new key id", name)
	}
	if err := t.checkNotRevoked(name, key); err != nil {
		return err
	}
	t[name] = TrustedKey{Key: key, ExpiresAt: expiresAt}
	return nil
}

// Revoke ends the trust in a key for good. Revoking it again changes nothing.
func (t Trust) Revoke(name, reason string) error {
	entry, known := t[name]
	if !known {
		return fmt.Errorf("%q %w", name, ErrUntrusted)
	}
	if entry.RevokedAt.IsZero() {
		entry.RevokedAt, entry.Reason = time.Now().UTC().Truncate(time.Second), reason
		t[name] = entry
	}
	return nil
}

func checkName(name string) error {
	if publisher, keyID, _ := strings.Cut(name, ":"); publisher == "" || strings.TrimSpace(keyID) == "" {
		return fmt.Errorf("%q must have the form publisher-id:key-id", name)
	}
	return nil
}
