package cli

import (
	"strings"

	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/httpx"
)

// WarnOfRisks logs what leaves a server more open than its operator may think.
func WarnOfRisks(s *config.Settings) {
	if s.APIAuth.Off() {
		Logger().Warn("api_auth.enabled is false, so any user of this machine is the admin")
	}
	if s.Listen != "" && !httpx.IsLoopback(s.Listen) && s.TLSCert == "" && !strings.HasPrefix(s.PublicURL, "https://") {
		Logger().Warn("tokens cross the network in the clear; see --tls-cert", "listen", s.Listen)
	}
	for _, key := range s.RetiredKeys() {
		Logger().Warn("a restriction in agora.json is not enforced", "key", key.Path, "effect", key.Effect, "remedy", key.Remedy)
	}
}
