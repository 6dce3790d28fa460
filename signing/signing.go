// Package signing signs JSON documents with Ed25519, and says which keys are trusted.
//
// Keys are the PEM files that OpenSSL and Node.js use. What is signed is a
// document's RFC 8785 canonical form, so white space and the order of keys do not matter.
package signing

import (
	"bytes"
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Algorithm names the only kind of signature.
const Algorithm = "Ed25519"

// Canonical returns the bytes that stand for a JSON document in a signature. It
// refuses a document with repeated keys, broken text or trailing data.
func Canonical(document []byte) ([]byte, error) {
	value := jsontext.Value(bytes.Clone(document))
	if err := value.Canonicalize(); err != nil {
		return nil, err
	}
	return value, nil
}

// Sign returns the signature of a JSON document, in unpadded base64url.
func Sign(key ed25519.PrivateKey, document []byte) (string, error) {
	canonical, err := Canonical(document)
	if err != nil {
		return "", err
	}
	return base64.RawURLEncoding.EncodeToString(ed25519.Sign(key, canonical)), nil
}

// The errors of [Verify].
var (
	ErrMalformed = errors.New("is not an Ed25519 signature in base64url")
	ErrMismatch  = errors.New("does not match: the document was changed after signing, or another key signed it")
)

// Verify returns nil if signature is key's signature of the JSON document.
func Verify(key ed25519.PublicKey, document []byte, signature string) error {
	raw, err := base64.RawURLEncoding.Strict().DecodeString(strings.TrimSuffix(signature, "=="))
	if err != nil || len(raw) != ed25519.SignatureSize {
		return ErrMalformed
	}
	canonical, err := Canonical(document)
	if err != nil {
		return err
	}
	if len(key) != ed25519.PublicKeySize || !ed25519.Verify(key, canonical, raw) {
		return ErrMismatch
	}
	return nil
}
