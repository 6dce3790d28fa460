package bridge

import (
	"fmt"
	"path/filepath"
	"slices"

	"go.yaml.in/yaml/v4"

	"github.com/agora/agora/bridge/internal/yamlnode"
	"github.com/agora/agora/pkg/textfile"
)

// invalidRow adds to the refusal of a config where to correct it.
func (h *Host) invalidRow(refusal error) error {
	return fmt.Errorf("invalid config: %w (correct the row %q in %s)", refusal, h.id, h.placeOf(yamlnode.KeyOf(refusal)))
}

// placeOf returns the file:line of a key of the plugin's row. DSH hands over only
// the values, so this reads the files as it does: the last row counts, and the
// home's file outranks the profile's.
func (h *Host) placeOf(key []string) string {
	const name = "cordis.patch.yml"
	if h.Profile == "" {
		return "the profile's " + name
	}
	own := filepath.Join(h.Home, "profiles", h.Profile, name)
	for _, path := range []string{filepath.Join(h.Home, name), own} {
		var rows []yaml.Node
		if text, err := textfile.Read(path); err != nil || yaml.Unmarshal(text, &rows) != nil {
			continue
		}
		for _, row := range slices.Backward(rows) {
			if yamlnode.Text(&row, "id") == h.id && yamlnode.Child(&row, "config") != nil {
				return fmt.Sprintf("%s:%d", path, yamlnode.Line(&row, key...))
			}
		}
	}
	return own
}
