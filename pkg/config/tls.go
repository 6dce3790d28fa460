package config

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agora/agora/pkg/textfile"
)

const certificateBlock = "CERTIFICATE"

// Certificate loads the server's TLS certificate. It is nil for plain HTTP.
func (s Server) Certificate() (*tls.Certificate, error) {
	switch {
	case s.TLSCert == "" && s.TLSKey == "":
		return nil, nil
	case s.TLSCert == "" || s.TLSKey == "":
		return nil, errors.New("--tls-cert and --tls-key go together")
	}
	certText, cert, err := readPEM(s.TLSCert, certificateBlock)
	if err != nil {
		return nil, fmt.Errorf("load --tls-cert: %w", err)
	}
	if _, err := x509.ParseCertificate(cert.Bytes); err != nil {
		return nil, fmt.Errorf("load --tls-cert: %s:%d: %w", s.TLSCert, cert.Line, err)
	}
	keyText, key, err := readPEM(s.TLSKey, "PRIVATE KEY")
	if err != nil {
		return nil, fmt.Errorf("load --tls-key: %w", err)
	}
	if strings.Contains(key.Type+key.Headers["Proc-Type"], "ENCRYPTED") {
		return nil, fmt.Errorf("load --tls-key: %s:%d: the key has a passphrase; write a copy without one with `openssl pkey`", s.TLSKey, key.Line)
	}
	pair, err := tls.X509KeyPair(certText, keyText)
	if err != nil {
		return nil, fmt.Errorf("load --tls-key: %s:%d, for the certificate at %s:%d: %w", s.TLSKey, key.Line, s.TLSCert, cert.Line, err)
	}
	return &pair, nil
}

// Roots returns the system's certificate authorities, and those in a PEM file.
func Roots(path string) (*x509.CertPool, error) {
	text, first, err := readPEM(path, certificateBlock)
	if err != nil {
		return nil, err
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, err
	}
	if !roots.AppendCertsFromPEM(text) {
		return nil, fmt.Errorf("%s:%d: the certificate is malformed", path, first.Line)
	}
	return roots, nil
}

// readPEM returns a file's text, and its first block of a kind.
func readPEM(path, kind string) (text []byte, first textfile.PEMBlock, err error) {
	if text, err = textfile.Read(path); err != nil {
		return nil, first, err
	}
	blocks, err := textfile.ParsePEM(string(text))
	if err != nil {
		return nil, first, fmt.Errorf("%s: %w", path, err)
	}
	i := slices.IndexFunc(blocks, func(b textfile.PEMBlock) bool { return strings.HasSuffix(b.Type, kind) })
	if i < 0 {
		return nil, first, fmt.Errorf("%s:%d: it holds no %s in PEM form, but a %.40q", path, blocks[0].Line, strings.ToLower(kind), blocks[0].Type)
	}
	return text, blocks[i], nil
}
