package config

import (
	"cmp"
	"crypto/rand"
	"fmt"
)

// AdminTokenFile is the file in the home that holds a generated admin token.
const AdminTokenFile = "admin.token"

// PlaceholderToken is the token in dsh-agora's default agora.json.
const PlaceholderToken = "change-me"

// APIAuth is the api_auth object of agora.json.
type APIAuth struct {
	// Enabled is on when absent. False lets this machine in without a token.
	Enabled *bool  `json:"enabled"`
	Token   string `json:"token"`
}

func (a APIAuth) off() bool { return a.Enabled != nil && !*a.Enabled }

// ownToken returns the token that the operator chose in the file, or "".
func (a APIAuth) ownToken() string {
	if a.off() && a.Token == PlaceholderToken {
		return ""
	}
	return a.Token
}

// AdminToken returns the token for a server of this home: AGORA_API_TOKEN, else
// api_auth.token, else one that is generated once. The home must exist.
func (h Home) AdminToken(auth APIAuth) (string, error) {
	switch env := Env(EnvAPIToken); {
	case env == PlaceholderToken:
		return "", fmt.Errorf("%s is the placeholder %q, which anyone can guess; unset it to have a token generated, or set a long random one",
			EnvAPIToken, PlaceholderToken)
	case env != "":
		return env, nil
	case auth.ownToken() == PlaceholderToken:
		return "", fmt.Errorf("%s: api_auth.token is the placeholder %q, which anyone can guess; remove it to have a token generated, or set a long random one",
			h.SettingsPath(), PlaceholderToken)
	case auth.ownToken() != "":
		return auth.ownToken(), nil
	}
	return h.UpdateSecret(AdminTokenFile, func(current string) (string, error) {
		return cmp.Or(current, "agora_admin_"+rand.Text()+rand.Text()), nil
	})
}

// StoredAdminToken returns the admin token that the home holds, or "". It
// creates nothing and ignores the environment.
func (h Home) StoredAdminToken() (string, error) {
	var s Settings
	if err := s.readFile(h); err != nil {
		return "", err
	}
	if token := s.APIAuth.ownToken(); token != "" {
		return token, nil
	}
	return h.Secret(AdminTokenFile)
}
