package config

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"

	"github.com/agora/agora/pkg/textfile"
)

// Certificate loads the server's TLS certificate. It is nil for plain HTTP.
func (s Server) Certificate() (*tls.Certificate, error) {
	switch {
	case s.TLSCert == "" && s.TLSKey == "":
		return nil, nil
	case s.TLSCert == "" || s.TLSKey == "":
		return nil, errors.New("--tls-cert and --tls-key go together")
	}
	cert, certErr := textfile.Read(s.TLSCert)
	key, keyErr := textfile.Read(s.TLSKey)
	pair, err := tls.X509KeyPair(cert, key)
	if err := cmp.Or(certErr, keyErr, err); err != nil {
		return nil, fmt.Errorf("load --tls-cert %s and --tls-key %s: %w", s.TLSCert, s.TLSKey, err)
	}
	return &pair, nil
}
