package signing

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/agora/agora/pkg/textfile"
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

// trustEntry is the long form of an entry in a file.
type trustEntry struct {
	PublicKey string    `json:"public_key"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
	RevokedAt time.Time `json:"revoked_at,omitzero"`
	Reason    string    `json:"reason,omitzero"`
}

// ParseTrust reads a trust file. It refuses repeated and unknown keys, since a
// misspelt revoked_at must not leave a key trusted.
func ParseTrust(text []byte) (Trust, error) {
	var values map[string]jsontext.Value
	if err := json.Unmarshal(text, &values); err != nil {
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			return nil, fmt.Errorf("line %d: not valid JSON: %s", textfile.Line(text, int(syntax.ByteOffset)), textfile.SyntaxCause(syntax))
		}
		return nil, errors.New("it must be a JSON object that maps publisher-id:key-id to a key")
	}
	t := make(Trust, len(values))
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if err := checkName(name); err != nil {
			return nil, entryError{err, name}
		}
		entry, err := parseEntry(values[name])
		if err != nil {
			return nil, entryError{fmt.Errorf("%q: %w", name, err), name}
		}
		t[name] = entry
	}
	return t, nil
}

// entryError is a fault in the entry of one name.
type entryError struct {
	error
	name string
}

// line finds the entry in the text that it came from.
func (e entryError) line(text []byte) int {
	return textfile.Line(text, gjson.GetBytes(text, gjson.Escape(e.name)).Index)
}

func parseEntry(value jsontext.Value) (TrustedKey, error) {
	var entry trustEntry
	into := any(&entry)
	if value.Kind() == jsontext.KindString {
		into = &entry.PublicKey
	}
	if err := json.Unmarshal(value, into, json.RejectUnknownMembers(true)); err != nil {
		field := "it"
		if mismatch, ok := errors.AsType[*json.SemanticError](err); ok && mismatch.JSONPointer != "" {
			field = mismatch.JSONPointer.LastToken()
		}
		if hint := textfile.DidYouMean(field, textfile.Keys[trustEntry]()); hint != "" && errors.Is(err, json.ErrUnknownName) {
			return TrustedKey{}, fmt.Errorf("%s is not valid%s", field, hint)
		}
		return TrustedKey{}, fmt.Errorf("%s is not valid; an entry is a PEM key, or has public_key, and optionally "+
			"reason and the times expires_at and revoked_at, such as 2030-01-31T00:00:00Z", field)
	}
	key, err := ParsePublicKey([]byte(entry.PublicKey))
	return TrustedKey{key, entry.ExpiresAt, entry.RevokedAt, entry.Reason}, err
}

// Marshal returns t as a trust file. An entry with no dates keeps the short form.
func (t Trust) Marshal() ([]byte, error) {
	values := make(map[string]any, len(t))
	for name, e := range t {
		entry := trustEntry{string(MarshalPublicKey(e.Key)), e.ExpiresAt, e.RevokedAt, e.Reason}
		if values[name] = entry; e.ExpiresAt.IsZero() && e.RevokedAt.IsZero() && e.Reason == "" {
			values[name] = entry.PublicKey
		}
	}
	text, err := json.Marshal(values, json.Deterministic(true), jsontext.WithIndent("  "))
	return append(text, '\n'), err
}
