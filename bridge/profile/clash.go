package profile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agora/agora/bridge"
)

// ClashError lists what must leave a profile before a plugin can be installed.
type ClashError []Problem

func (e ClashError) Error() string {
	lines := make([]string, len(e))
	for i, clash := range e {
		lines[i] = clash.Message + "; " + clash.Fix
	}
	return strings.Join(lines, "\n")
}

// clashes finds the other packages and rows that have the plugin's name or its row's id.
func (c *contents) clashes(plugin Plugin) (found []Problem) {
	names := append(c.manifest.bundles(), plugin.Package)
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if !c.lists(name) || !c.rivals(plugin, name) {
			continue
		}
		clash := Problem{
			Message: fmt.Sprintf("profile %s has another plugin in this one's place: the package %s", c.Name, name),
			Fix:     fmt.Sprintf("remove it with `dsh plugin --profile %s remove %s`", c.Name, name),
		}
		if c.manifest.dependency(name) == "" {
			clash.Fix = fmt.Sprintf("delete %q from %s in %s", name, bundlesKey, c.manifest.path)
		}
		clash.Fix += ", which keeps the settings in its row"
		found = append(found, clash)
	}
	for _, p := range c.patches {
		if entry := p.inserted(plugin.ID); entry != nil {
			found = append(found, Problem{
				Message: fmt.Sprintf("%s:%d inserts a plugin with the id %s", p.path, entry.Line, plugin.ID),
				Fix:     fmt.Sprintf(`move its config to a row of its own, "- id: %s", with no insert and no name`, plugin.ID),
			})
		}
		if entry := p.inserted(plugin.FormerID); plugin.FormerID != "" && entry != nil {
			found = append(found, Problem{
				Message: fmt.Sprintf("%s:%d inserts %s, which this plugin replaces", p.path, entry.Line, plugin.FormerID),
				Fix:     "delete that entry",
			})
		}
	}
	return found
}

// rivals reports whether a package of the profile is in the plugin's way. Where
// it can be read, its rows decide: unrelated packages have had similar names.
func (c *contents) rivals(plugin Plugin, name string) bool {
	if name == plugin.Package {
		return !c.has(plugin.Plugin)
	}
	manifest, _ := readFile(c.path(modulesDir, name, manifestName), "")
	if declared := gjson.Get(manifest.text, "dsh.bundle.patch").Str; declared != "" {
		if rows, err := readPatch(c.path(modulesDir, name, declared)); err == nil {
			return rows.inserted(plugin.ID) != nil || plugin.FormerID != "" && rows.inserted(plugin.FormerID) != nil
		}
	}
	return slices.Contains(plugin.Replaces, name)
}

func (c *contents) lists(name string) bool {
	return c.manifest.dependency(name) != "" || slices.Contains(c.manifest.bundles(), name)
}

// has reports whether the profile's package of that name is a generated one,
// whether [Profile.Install] or `dsh plugin add` put it there.
func (c *contents) has(plugin *bridge.Plugin) bool {
	return c.manifest.dependency(plugin.Package) == source(plugin) ||
		c.lists(plugin.Package) && exists(c.path(modulesDir, plugin.Package, bridge.ManifestFile))
}
