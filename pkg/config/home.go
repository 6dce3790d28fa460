// Package config finds the home folder and resolves settings: a flag beats the
// environment, which beats agora.json, which beats the default. An empty
// variable counts as unset.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/agora/agora/pkg/textfile"
)

// Variables that have no flag of their own, or that messages name.
const (
	EnvHome      = "AGORA_HOME"
	EnvServerURL = "AGORA_SERVER_URL"
	EnvAPIToken  = "AGORA_API_TOKEN"
	EnvNodeToken = "AGORA_NODE_API_TOKEN"
	EnvCACert    = "AGORA_CA_CERT"
	// EnvDispatchID is set by a node, for the processes of its agents.
	EnvDispatchID = "AGORA_DISPATCH_ID"
)

// TrustFile is the file in the home that says whose extensions may be loaded.
const TrustFile = "trust.json"

// Env returns a variable without the space that pasting or $(cat) leaves around it.
func Env(name string) string { return strings.TrimSpace(os.Getenv(name)) }

// Home is the folder that holds one user's settings, store and tokens.
type Home struct {
	// Dir is absolute. It need not exist.
	Dir string
	// Chosen is set if Dir is not the default, so that commands must name it.
	Chosen bool
}

// FindHome returns the home named by a flag's value, else by AGORA_HOME, else ~/.agora.
func FindHome(flag string) (Home, error) {
	chosen := cmp.Or(flag, Env(EnvHome))
	dir, err := textfile.Abs(".", cmp.Or(chosen, "~/.agora"))
	if err != nil {
		return Home{}, fmt.Errorf("find the home: %w; name one with --home or %s", err, EnvHome)
	}
	return Home{Dir: dir, Chosen: chosen != ""}, nil
}

// Path returns the path of a file in the home.
func (h Home) Path(name string) string { return filepath.Join(h.Dir, name) }

// SettingsPath returns the path of agora.json.
func (h Home) SettingsPath() string { return h.Path("agora.json") }

// NodeDir returns the state folder of a node, whose id must be a valid name.
func (h Home) NodeDir(id string) string { return filepath.Join(h.Dir, "nodes", id) }

// Create makes the folder if need be, and closes it to other users.
func (h Home) Create() error {
	if err := os.MkdirAll(h.Dir, 0o700); err != nil {
		return fmt.Errorf("create the home: %w; choose another with --home", err)
	}
	info, err := os.Stat(h.Dir)
	switch {
	case err != nil:
		return err
	case info.Mode()&fs.ModeSticky != 0:
		return fmt.Errorf("%s is shared between users; give the home a folder of its own, such as --home %s", h.Dir, h.Path("agora"))
	}
	// A mounted volume may belong to someone else. Each secret is private by itself.
	if err := os.Chmod(h.Dir, 0o700); err != nil && !errors.Is(err, fs.ErrPermission) {
		return err
	}
	return nil
}

const firstSettings = `{
  "agents": [],
  "workspaces": []
}
`

// Init creates what is missing of the home, and overwrites nothing. It returns
// the admin token: AGORA_API_TOKEN, else api_auth.token, else a generated one.
func (h Home) Init(auth APIAuth) (adminToken string, err error) {
	if err := h.Create(); err != nil {
		return "", err
	}
	if _, err := os.Lstat(h.SettingsPath()); errors.Is(err, fs.ErrNotExist) {
		if err := textfile.WritePrivate(h.SettingsPath(), []byte(firstSettings)); err != nil {
			return "", err
		}
	}
	return h.adminToken(auth)
}

// Secret returns the text of a private file in the home, or "" if there is none.
func (h Home) Secret(name string) (string, error) {
	text, err := textfile.Read(h.Path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return strings.TrimSpace(string(text)), err
}

// UpdateSecret passes a secret to update and keeps what that returns. Programs
// take turns, so that two which start together agree on one secret.
func (h Home) UpdateSecret(name string, update func(current string) (string, error)) (string, error) {
	turn := flock.New(h.Path("secrets.lock"))
	if err := turn.Lock(); err != nil {
		return "", err
	}
	defer turn.Close()
	current, err := h.Secret(name)
	if err != nil {
		return "", err
	}
	next, err := update(current)
	if err != nil || next == current {
		return next, err
	}
	return next, textfile.WritePrivate(h.Path(name), []byte(next+"\n"))
}
