package profile

import (
	"os"

	"github.com/agora/agora/bridge"
)

// Removal is what [Profile.Uninstall] did.
type Removal struct {
	// Removed is false if the profile did not have the plugin.
	Removed bool `json:"removed"`
	// KeptRow is the row that stays because the user wrote in it, or nil.
	KeptRow *Row `json:"kept_row"`
}

// Uninstall removes the plugin's package, and its row if that is still as
// [Profile.Install] wrote it. The plugin's settings and data stay, and so does
// another package of the same name. After a [*FileError] nothing has changed.
func (p Profile) Uninstall(plugin *bridge.Plugin) (Removal, error) {
	c, err := p.read()
	if err != nil || !p.Has(plugin) {
		return Removal{}, err
	}
	if c.has(plugin) {
		// DSH does not start if a listed package is missing, so the list goes first.
		if err := c.unlist(plugin.Package); err != nil {
			return Removal{}, err
		}
	}
	if c.patches[0].removeRow(plugin.ID) {
		if err := c.patches[0].save(); err != nil {
			return Removal{}, err
		}
	}
	if err := os.RemoveAll(p.path(ownDir, plugin.ID)); err != nil {
		return Removal{}, err
	}
	for _, dir := range []string{ownDir, modulesDir} {
		if entries, err := os.ReadDir(p.path(dir)); err == nil && len(entries) == 0 {
			_ = os.Remove(p.path(dir)) // an empty folder does no harm
		}
	}
	kept, _ := findRow(plugin, c.patches)
	return Removal{Removed: true, KeptRow: kept}, nil
}

func (c *contents) unlist(name string) error {
	if err := c.manifest.remove(name); err != nil {
		return err
	}
	if err := c.manifest.save(); err != nil {
		return err
	}
	return os.RemoveAll(c.path(modulesDir, name))
}
