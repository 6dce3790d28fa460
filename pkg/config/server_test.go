package config_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"testing"

	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/saved"
)

func TestTLSFilesAsPeopleSaveThem(t *testing.T) {
	public, private, _ := ed25519.GenerateKey(nil)
	blank := new(x509.Certificate)
	cert := check.Must(x509.CreateCertificate(rand.Reader, blank, blank, public, private))
	both := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert})) + "服务器的密钥\n" +
		string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: check.Must(x509.MarshalPKCS8PrivateKey(private))}))
	saved.Each(t, "server.pem", both, func(t *testing.T, _, path string) {
		pair := check.Must(config.Server{TLSCert: path, TLSKey: path}.Certificate())
		check.Is(t, []any{pair.Certificate, pair.PrivateKey}, []any{[][]byte{cert}, private})
	})
}
