package manifest

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"

	"github.com/agora/agora/signing"
)

// Digest returns the SHA-256 of a package, in hex. It reads it as a stream.
func Digest(pkg io.Reader) (string, error) {
	hash := sha256.New()
	// Hiding a file's WriteTo keeps the larger buffer in use.
	if _, err := io.CopyBuffer(hash, struct{ io.Reader }{pkg}, make([]byte, 256<<10)); err != nil {
		return "", fmt.Errorf("read the package: %w", err)
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}

// SignedBytes returns the bytes that a signature of m covers.
func (m *Manifest) SignedBytes() ([]byte, error) {
	unsigned := *m
	unsigned.Signature = nil
	document, err := json.Marshal(unsigned)
	if err != nil {
		return nil, err
	}
	return signing.Canonical(document)
}

// Sign fills in the package's digest and a signature. If the result would have
// [Problems] it returns those, and leaves m as it was.
func (m *Manifest) Sign(key ed25519.PrivateKey, pkg io.Reader) (err error) {
	signed := *m
	signed.Signature = &Signature{Algorithm: signing.Algorithm}
	if signed.IntegritySHA256, err = Digest(pkg); err != nil {
		return err
	}
	if err := signed.Check(); err != nil {
		return err
	}
	document, err := signed.SignedBytes()
	if err == nil {
		signed.Signature.Value, err = signing.Sign(key, document)
	}
	if err == nil {
		*m = signed
	}
	return err
}

// Keys finds the key that may sign under a [Publisher.KeyName]. A [signing.Trust] is one.
type Keys interface {
	Key(name string) (ed25519.PublicKey, error)
}

// OneKey trusts a single key, whatever name a manifest gives it.
type OneKey ed25519.PublicKey

// Key implements [Keys].
func (k OneKey) Key(string) (ed25519.PublicKey, error) { return ed25519.PublicKey(k), nil }

// ErrUnsigned is the cause of the [Problem] with a manifest that has no signature.
var ErrUnsigned = errors.New("is missing: the manifest is not signed")

// Verify returns nil only if m keeps every rule, a trusted key signed it, and
// pkg is the package that it names. Otherwise it returns all the [Problems], or
// the error from reading pkg.
func (m *Manifest) Verify(keys Keys, pkg io.Reader) error { return m.verify(keys, pkg, true) }

// VerifyIfSigned is like Verify, but lets a manifest with no signature pass,
// for an operator who has chosen that. A signature that is there must still hold.
func (m *Manifest) VerifyIfSigned(keys Keys, pkg io.Reader) error { return m.verify(keys, pkg, false) }

func (m *Manifest) verify(keys Keys, pkg io.Reader, mustBeSigned bool) error {
	digest, err := Digest(pkg)
	if err != nil {
		return err
	}
	ps := m.check()
	if digest != m.IntegritySHA256 && digestPattern.MatchString(m.IntegritySHA256) {
		ps.addf("$.integrity_sha256", "does not match the package, whose SHA-256 is %s: it was changed, or is another package", digest)
	}
	if mustBeSigned || m.Signature != nil {
		ps.checkSignature(m, keys)
	}
	return m.refuse(ps)
}

// VerifySignature is the part of [Manifest.Verify] that can change with time:
// whether a key that is trusted now signed m.
func (m *Manifest) VerifySignature(keys Keys) error {
	var ps Problems
	ps.checkSignature(m, keys)
	return m.refuse(ps)
}

func (ps *Problems) checkSignature(m *Manifest, keys Keys) {
	if m.Signature == nil {
		ps.addCause("$.signature", ErrUnsigned)
		return
	}
	key, err := keys.Key(m.Publisher.KeyName())
	if err != nil {
		ps.addCause("$.publisher", err)
		return
	}
	document, err := m.SignedBytes()
	if err == nil {
		err = signing.Verify(key, document, m.Signature.Value)
	}
	if err != nil {
		ps.addCause("$.signature.value", err)
	}
}
