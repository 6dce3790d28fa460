package profile

import (
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/agora/agora/bridge"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/textfile"
)

// Plugin is a plugin to install.
type Plugin struct {
	*bridge.Plugin
	// Replaces names the packages whose place it takes. A package that can be
	// read is found without this, by the id of its row.
	Replaces []string
	// FormerID is the id of their row, if it is not the plugin's.
	FormerID string
}

// contents is the files of a profile, read and checked.
type contents struct {
	Profile
	manifest *manifest
	patches  []*patch // the profile's first
}

func (p Profile) read() (c *contents, err error) {
	c = &contents{Profile: p}
	if c.manifest, err = p.readManifest(); err == nil {
		c.patches, err = p.readPatches()
	}
	return c, err
}

// Package is a generated package in a profile.
type Package struct {
	bridge.Manifest
	Version string
}

func (p Profile) readPackage(plugin *bridge.Plugin) (*Package, error) {
	var installed Package
	text, err := textfile.Read(p.path(modulesDir, plugin.Package, bridge.ManifestFile))
	if err == nil {
		err = agora.DecodeJSON(text, &installed.Manifest)
	}
	if err == nil {
		text, err = textfile.Read(p.path(modulesDir, plugin.Package, manifestName))
	}
	if err != nil {
		return nil, err
	}
	installed.Version = gjson.GetBytes(text, "version").Str
	return &installed, nil
}

// Has reports whether the profile holds the plugin, or a part of it. It works
// where [Profile.Inspect] fails on a malformed file.
func (p Profile) Has(plugin *bridge.Plugin) bool {
	if exists(p.path(ownDir, plugin.ID)) {
		return true
	}
	c, _ := p.read()
	return c.manifest != nil && c.has(plugin)
}

// State is how a plugin stands in a profile.
type State struct {
	// Package is nil if DSH would not load the plugin, and then Absent says why.
	Package *Package
	Absent  string
	// Row is nil if the user has none.
	Row *Row
	// Clashes are other plugins in its place. Problems are mistakes in the rows.
	Clashes, Problems []Problem
}

// Inspect changes nothing. A malformed file is a [*FileError].
func (p Profile) Inspect(plugin Plugin) (State, error) {
	c, err := p.read()
	if err != nil {
		return State{}, err
	}
	state := State{Clashes: c.clashes(plugin)}
	state.Row, state.Problems = findRow(plugin.Plugin, c.patches)
	for _, rows := range c.patches {
		switch {
		case rows.utf16:
			state.Problems = append(state.Problems, Problem{Message: rows.path + " is UTF-16, which DSH cannot read", Fix: "save it as UTF-8"})
		case rows.list == nil:
			state.Problems = append(state.Problems, Problem{Message: rows.path + " has no list, so DSH does not start", Fix: "add a line with " + noRows})
		}
	}
	if !c.has(plugin.Plugin) || !slices.Contains(c.manifest.bundles(), plugin.Package) {
		state.Absent = fmt.Sprintf("%s does not list it", c.manifest.path)
	} else if state.Package, err = p.readPackage(plugin.Plugin); err != nil {
		state.Absent = fmt.Sprintf("its package is damaged: %v", err)
	}
	return state, nil
}
