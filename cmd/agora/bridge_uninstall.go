package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agora/agora/bridge/profile"
)

func (p *program) bridgeUninstallCommand(f *flavor) *cobra.Command {
	return onProfile(&cobra.Command{
		Use:     "uninstall",
		Short:   "Remove the plugin from a DSH profile, and keep its settings and data",
		Example: "  agora bridge uninstall --profile web",
	}, func(target profile.Profile) error { return p.uninstall(f, target) })
}

func (p *program) uninstall(f *flavor, target profile.Profile) error {
	plugin := f.declare()
	done, err := target.Uninstall(plugin)
	if err != nil {
		return err
	}
	var lines []string
	if done.Removed {
		lines = append(lines, fmt.Sprintf("Removed %s from profile %s. Its stored data is kept.", plugin.Package, target.Name))
		if done.KeptRow != nil {
			lines = append(lines, fmt.Sprintf("Your row at %s is kept too. It does no harm, and applies again if you install.", done.KeptRow.Place()))
		}
		lines = append(lines, "Next: restart DSH, if it is running.")
	} else {
		lines = append(lines, fmt.Sprintf("%s does not have Agora's %s, so nothing was changed.", target.Dir(), plugin.Package))
		for _, other := range flavors {
			if target.Has(other.declare()) {
				lines = append(lines, "It has another flavor; to remove that, add --flavor "+other.name+".")
			}
		}
	}
	return p.Print(struct {
		placement
		profile.Removal
	}{placement{plugin.Package, target.Name, target.Dir()}, done}, strings.Join(lines, "\n"))
}
