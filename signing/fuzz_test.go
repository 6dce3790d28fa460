package signing_test

import (
	"bytes"
	"crypto/ed25519"
	"strconv"
	"testing"

	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/signing"
)

// Saving a trust file, as each change does, keeps every key and its dates.
func FuzzParseTrust(f *testing.F) {
	key := strconv.Quote(string(signing.MarshalPublicKey(make([]byte, ed25519.PublicKeySize))))
	for _, seed := range []string{`{"a:1":` + key + `}`, `{"a:1":{"public_key":` + key + `,"revoked_at":"2030-01-31T00:00:00Z"}}`, `{"a":1}`, `null`, `{`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		trust, err := signing.ParseTrust(text)
		if err != nil {
			return
		}
		saved, err := trust.Marshal()
		check.OK(t, err)
		again, err := signing.ParseTrust(saved)
		for name, e := range trust {
			if got := again[name]; err != nil || !got.Key.Equal(e.Key) || !got.RevokedAt.Equal(e.RevokedAt) || !got.ExpiresAt.Equal(e.ExpiresAt) {
				t.Fatalf("%q came back as %+v, %v", name, got, err)
			}
		}
	})
}

// The signed bytes are a fixed point, so a document verifies however it was saved.
func FuzzCanonical(f *testing.F) {
	for _, seed := range []string{`{"b":1.0,"a":["\u00e9",-0]}`, `{"a":1,"a":2}`, `1e999`, `{} x`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, document []byte) {
		if once, err := signing.Canonical(document); err == nil {
			if twice, err := signing.Canonical(once); err != nil || !bytes.Equal(once, twice) {
				t.Fatalf("%s became %s, %v", once, twice, err)
			}
		}
	})
}
