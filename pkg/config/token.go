package config

import (
	"cmp"
	"crypto/rand"
)

// AdminTokenFile is the file in the home that holds a generated admin token.
const AdminTokenFile = "admin.token"

// placeholderToken is the token in dsh-agora's default agora.json. With auth
// off it stands for no token. With auth on it is passed on, and a server refuses it.
const placeholderToken = "change-me"

// APIAuth is the api_auth object of agora.json.
type APIAuth struct {
	// Enabled is on when absent. False lets this machine in without a token.
	Enabled *bool  `json:"enabled"`
	Token   string `json:"token"`

	Unknown unknownKeys `json:",embed"`
}

// Off reports whether this machine is let in without a token.
func (a APIAuth) Off() bool { return a.Enabled != nil && !*a.Enabled }

// ownToken returns the token that the operator chose in the file, or "".
func (a APIAuth) ownToken() string {
	if a.Off() && a.Token == placeholderToken {
		return ""
	}
	return a.Token
}

func (h Home) adminToken(auth APIAuth) (string, error) {
	if chosen := cmp.Or(Env(EnvAPIToken), auth.ownToken()); chosen != "" {
		return chosen, nil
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
