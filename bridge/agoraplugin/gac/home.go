package gac

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/agora/agora/pkg/config"
)

func homesDir(dshHome string) string { return filepath.Join(dshHome, "storages", rowID) }

// homeOf gives each profile a store, since a step runs in the DSH that holds it.
func homeOf(dshHome, profile string) config.Home {
	return config.Home{Dir: filepath.Join(homesDir(dshHome), cmp.Or(profile, "default")), Chosen: true}
}

// RunningHomes returns the home of each profile of a DSH that runs the plugin now.
// A client reaches its store as it does that of any home.
func RunningHomes(dshHome string) (running []config.Home) {
	profiles, _ := os.ReadDir(homesDir(dshHome)) // missing until the plugin has run
	for _, profile := range profiles {
		home := homeOf(dshHome, profile.Name())
		if _, err := home.Running(); err == nil {
			running = append(running, home)
		}
	}
	return running
}
