// Package profile installs a [bridge.Plugin] into a DSH profile, inspects it and
// removes it, with neither pnpm nor the network.
//
// The package is written to bridge/ID/package in the profile, listed as a file:
// dependency, and copied to node_modules as pnpm would. A later `dsh plugin add`
// therefore keeps it.
package profile

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/agora/agora/pkg/textfile"
)

// EnvHome names DSH's home folder.
const EnvHome = "DSH_HOME"

// Home returns the home that DSH would use: $DSH_HOME, else ~/.dsh.
func Home() (string, error) {
	dir, err := textfile.Abs(".", cmp.Or(strings.TrimSpace(os.Getenv(EnvHome)), "~/.dsh"))
	if err != nil {
		return "", fmt.Errorf("find DSH's home: %w; set %s", err, EnvHome)
	}
	return dir, nil
}

// Profile is one of DSH's profiles. It need not exist.
type Profile struct {
	// Home is DSH's home folder, as an absolute path.
	Home string
	Name string
}

// Named returns the profile, unless DSH would refuse its name.
func Named(home, name string) (Profile, error) {
	if !filepath.IsLocal(name) || strings.ContainsAny(name, `/\`) || name == "." || name == modulesDir {
		return Profile{}, fmt.Errorf("%q is not the name of a profile, such as web", name)
	}
	return Profile{Home: home, Name: name}, nil
}

// List returns the profiles that exist in a home, by name.
func List(home string) ([]Profile, error) {
	entries, err := os.ReadDir(filepath.Join(home, profilesDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var all []Profile
	for _, entry := range entries {
		if p, err := Named(home, entry.Name()); err == nil && exists(p.path(manifestName)) {
			all = append(all, p)
		}
	}
	return all, nil
}

const (
	profilesDir = "profiles"
	modulesDir  = "node_modules"
	// ownDir holds a folder for each installed plugin, named by its ID.
	ownDir = "bridge"
)

// Dir returns the profile's folder.
func (p Profile) Dir() string { return filepath.Join(p.Home, profilesDir, p.Name) }

// PatchPath returns the file that holds the user's rows.
func (p Profile) PatchPath() string { return p.path(patchName) }

func (p Profile) path(names ...string) string { return filepath.Join(p.Dir(), filepath.Join(names...)) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
