package config_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"path/filepath"
	"strings"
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

func TestAMalformedTLSFileGetsItsLine(t *testing.T) {
	block := func(kind string, der []byte) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
	}
	public, private, _ := ed25519.GenerateKey(nil)
	_, another, _ := ed25519.GenerateKey(nil)
	blank := new(x509.Certificate)
	cert := block("CERTIFICATE", check.Must(x509.CreateCertificate(rand.Reader, blank, blank, public, private)))
	key := block("PRIVATE KEY", check.Must(x509.MarshalPKCS8PrivateKey(private)))
	dir := t.TempDir()
	s := config.Server{TLSCert: filepath.Join(dir, "cert.pem"), TLSKey: filepath.Join(dir, "key.pem")}

	check.Write(t, s.TLSKey, key)
	for text, want := range map[string]string{
		key + strings.Replace(cert, "\nM", "\n> M", 1) + cert: "cert.pem: the PEM is damaged on its line 5",
		key + "\ufeff" + cert + cert:                          "cert.pem: the PEM is damaged on its line 4",
		"note\n" + block("CERTIFICATE", []byte("cut")):        "cert.pem:2: ",
		"\n\n" + key: "cert.pem:3: it holds no certificate",
		"0\x82\x01":  "cert.pem: it is not in PEM form",
	} {
		check.Write(t, s.TLSCert, text)
		check.Refused(t, check.Err(s.Certificate()), want)
		check.Refused(t, check.Err(config.Roots(s.TLSCert)), want)
	}
	check.Write(t, s.TLSCert, cert)
	for text, want := range map[string]string{
		strings.TrimSuffix(key, "-\n"):                                                "key.pem: the PEM is damaged on its line 3",
		"\n" + block("ENCRYPTED PRIVATE KEY", nil):                                    "key.pem:2: the key has a passphrase",
		"\n" + block("PRIVATE KEY", check.Must(x509.MarshalPKCS8PrivateKey(another))): "key.pem:2, for the certificate at",
	} {
		check.Write(t, s.TLSKey, text)
		check.Refused(t, check.Err(s.Certificate()), want)
	}
}
