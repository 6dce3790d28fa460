package signing

import (
	"bytes"
	"crypto"
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/x509"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"

	"github.com/youmark/pkcs8"

	"github.com/agora/agora/pkg/textfile"
)

const (
	publicBlock    = "PUBLIC KEY"
	privateBlock   = "PRIVATE KEY"
	encryptedBlock = "ENCRYPTED PRIVATE KEY"
)

// encryption is what every OpenSSL and Node.js reads, at OWASP's work factor.
var encryption = &pkcs8.Opts{
	Cipher:  pkcs8.AES256CBC,
	KDFOpts: pkcs8.PBKDF2Opts{SaltSize: 16, IterationCount: 600_000, HMACHash: crypto.SHA256},
}

// MarshalPrivateKey returns key as PKCS#8 PEM, encrypted unless passphrase is empty.
func MarshalPrivateKey(key ed25519.PrivateKey, passphrase []byte) ([]byte, error) {
	block := &pem.Block{Type: privateBlock}
	if len(passphrase) > 0 {
		block.Type = encryptedBlock
	}
	var err error
	if block.Bytes, err = pkcs8.MarshalPrivateKey(key, passphrase, encryption); err != nil {
		return nil, err
	}
	return pem.EncodeToMemory(block), nil
}

// The errors of [ParsePrivateKey] for a key that is encrypted.
var (
	ErrNeedsPassphrase = errors.New("the key is encrypted, and needs its passphrase")
	ErrWrongPassphrase = errors.New("the passphrase is wrong, or the key is damaged")
)

// ParsePrivateKey reads PKCS#8 PEM. The passphrase is used only if the key is encrypted.
func ParsePrivateKey(text, passphrase []byte) (ed25519.PrivateKey, error) {
	block, err := decodePEM(text)
	if err != nil {
		return nil, err
	}
	var key any
	switch {
	case block.Type == privateBlock:
		if key, err = x509.ParsePKCS8PrivateKey(block.Bytes); err != nil {
			return nil, errors.New("the private key is damaged")
		}
	case block.Type != encryptedBlock:
		return nil, fmt.Errorf("it holds a %s, not a PKCS#8 private key", strings.ToLower(block.Type))
	case len(passphrase) == 0:
		return nil, ErrNeedsPassphrase
	default:
		if key, err = decrypt(block.Bytes, passphrase); err != nil {
			return nil, err
		}
	}
	return asEd25519[ed25519.PrivateKey](key)
}

func decrypt(der, passphrase []byte) (key any, err error) {
	defer func() {
		// The library panics on ciphertext that is not whole blocks.
		if recover() != nil || err != nil {
			err = ErrWrongPassphrase
		}
	}()
	key, _, err = pkcs8.ParsePrivateKey(der, passphrase)
	return key, err
}

// MarshalPublicKey returns key as SPKI PEM.
func MarshalPublicKey(key ed25519.PublicKey) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: publicBlock, Bytes: spki(key)})
}

func spki(key ed25519.PublicKey) []byte {
	der, _ := x509.MarshalPKIXPublicKey(key) // fails only for other kinds of key
	return der
}

// ParsePublicKey reads SPKI PEM, in UTF-8 or, with a byte-order mark, UTF-16.
func ParsePublicKey(text []byte) (ed25519.PublicKey, error) {
	block, err := decodePEM(text)
	if err != nil {
		return nil, err
	}
	if block.Type != publicBlock {
		return nil, fmt.Errorf("it holds a %s, not a public key", strings.ToLower(block.Type))
	}
	key, err := x509.ParsePKIXPublicKey(block.Bytes)
	if err != nil {
		return nil, errors.New("the public key is damaged")
	}
	return asEd25519[ed25519.PublicKey](key)
}

// Fingerprint identifies a key to people: the SHA-256, in hex, of its DER form.
func Fingerprint(key ed25519.PublicKey) string {
	sum := sha256.Sum256(spki(key))
	return hex.EncodeToString(sum[:])
}

func decodePEM(text []byte) (*pem.Block, error) {
	text, err := textfile.ReadAll(bytes.NewReader(text), textfile.MaxBytes)
	if err != nil {
		return nil, err
	}
	blocks, err := textfile.ParsePEM(string(text))
	if err != nil {
		return nil, err
	} else if len(blocks) > 1 {
		return nil, fmt.Errorf("it holds more than one key; the second is on its line %d", blocks[1].Line)
	}
	return blocks[0].Block, nil
}

func asEd25519[K ed25519.PublicKey | ed25519.PrivateKey](key any) (K, error) {
	typed, ok := key.(K)
	if !ok {
		return nil, fmt.Errorf("the key is a %T, not an Ed25519 key", key)
	}
	return typed, nil
}
