package main

import (
	"crypto/ed25519"
	"testing"

	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/saved"
	"github.com/agora/agora/signing"
)

func TestKeysAsPeopleSaveThem(t *testing.T) {
	const note = "发布用的密钥\n" // PEM allows text before the key
	public, private, _ := ed25519.GenerateKey(nil)
	saved.Each(t, "acme.pub", note+string(signing.MarshalPublicKey(public)), func(t *testing.T, _, path string) {
		if !check.Must(readPublicKey(path)).Equal(public) {
			t.Error("read another public key")
		}
	})
	saved.Each(t, "acme.key", note+string(check.Must(signing.MarshalPrivateKey(private, nil))), func(t *testing.T, _, path string) {
		if !check.Must(readPrivateKey(path, passphraseSource{})).Equal(private) {
			t.Error("read another private key")
		}
	})
	saved.Each(t, "passphrase.txt", "芝麻 开门", func(t *testing.T, _, path string) {
		if got := check.Must((&passphraseSource{path}).given()); string(got) != "芝麻 开门" {
			t.Errorf("read the passphrase %q", got)
		}
	})
}
