package config

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/agora/agora/pkg/textfile"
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

func newAdminToken() string { return "agora_admin_" + rand.Text() + rand.Text() }

func (h Home) adminToken(auth APIAuth) (string, error) {
	if chosen := cmp.Or(Env(EnvAPIToken), auth.ownToken()); chosen != "" {
		return chosen, nil
	}
	if _, err := h.UpdateSecret(AdminTokenFile, func(current string) (string, error) {
		return cmp.Or(current, newAdminToken()), nil
	}); err != nil {
		return "", err
	}
	return h.readAdminToken()
}

// readAdminToken returns the token in its file, or "". It refuses what no caller
// could send, since a server with such a token locks everyone out.
func (h Home) readAdminToken() (token string, err error) {
	path := h.Path(AdminTokenFile)
	text, err := textfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if line := textfile.NotUTF8(string(text)); line > 0 {
		return "", fmt.Errorf("%s:%d: it %s", path, line, textfile.SaveAsUTF8)
	}
	for i, line := range strings.Split(string(text), "\n") {
		if line = strings.TrimSpace(line); line != "" && token != "" {
			return "", fmt.Errorf("%s:%d: the file must hold only the token, on one line", path, i+1)
		}
		token += line
	}
	return token, err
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
	return h.readAdminToken()
}
