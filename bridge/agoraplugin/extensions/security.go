package extensions

import (
	"fmt"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/runtime/extension"
	"github.com/agora/agora/signing"
)

// Security is the key extensionSecurity of the plugin's row.
type Security struct {
	// RequireSignedThirdParty is true unless it is set.
	RequireSignedThirdParty *bool `json:"requireSignedThirdParty,omitempty"`
	// TrustedPublicKeys has the form of a trust file.
	TrustedPublicKeys map[string]any `json:"trustedPublicKeys"`
}

// Policy trusts the row's keys and those in a trust file.
func (s Security) Policy(trustFile string) (extension.Policy, error) {
	keys := extension.TrustFile{Path: trustFile}
	if len(s.TrustedPublicKeys) > 0 {
		var err error
		if keys.Also, err = signing.ParseTrust(agora.ObjectOf(s.TrustedPublicKeys)); err != nil {
			return extension.Policy{}, fmt.Errorf("extensionSecurity.trustedPublicKeys: %w", err)
		}
	}
	return extension.Policy{Keys: keys, AllowUnsigned: s.RequireSignedThirdParty != nil && !*s.RequireSignedThirdParty}, nil
}
