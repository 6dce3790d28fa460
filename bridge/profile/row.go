package profile

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/agora/agora/bridge"
	"github.com/agora/agora/bridge/internal/yamlnode"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/textfile"
)

// Row is the user's row that gives a plugin its config.
type Row struct {
	Path string `json:"file"`
	Line int    `json:"line"`

	node, config *yaml.Node
}

// Place returns file:line.
func (r Row) Place() string { return fmt.Sprintf("%s:%d", r.Path, r.Line) }

// PlaceOf returns the file:line of a key of the config.
func (r Row) PlaceOf(key string) string { return r.placeAt("config", key) }

func (r Row) placeAt(path ...string) string {
	return fmt.Sprintf("%s:%d", r.Path, yamlnode.Line(r.node, path...))
}

// Setting returns the text of a key of the config. It is "" if the key is unset,
// or is computed by a tag such as !!js.
func (r Row) Setting(key string) string {
	if r.config == nil {
		return ""
	}
	if value := yamlnode.Child(r.config, key); value != nil && value.ShortTag() == "!!str" {
		return value.Value
	}
	return ""
}

// Problem is something in a profile that keeps a plugin from working as meant.
type Problem struct {
	Message string `json:"message"`
	Fix     string `json:"fix"`
	// MayBeMeant says that the user may want it so.
	MayBeMeant bool `json:"-"`
}

// readPatches returns the profile's rows, then the home's, which outrank them.
func (p Profile) readPatches() (patches []*patch, err error) {
	for _, path := range []string{p.PatchPath(), filepath.Join(p.Home, patchName)} {
		next, err := readPatch(path)
		if err != nil {
			return nil, err
		}
		patches = append(patches, next)
	}
	return patches, nil
}

// findRow returns the row whose config DSH uses, else any that has the plugin's
// ID, else nil; and what is wrong with those rows.
func findRow(plugin *bridge.Plugin, patches []*patch) (found *Row, problems []Problem) {
	for _, p := range patches {
		for _, node := range p.rows() {
			if yamlnode.Text(node, "id") != plugin.ID {
				continue
			}
			row := &Row{Path: p.path, Line: node.Line, node: node, config: yamlnode.Child(node, "config")}
			complain := func(key, what, fix string) {
				problems = append(problems, Problem{Message: "the row at " + row.placeAt(key) + " " + what, Fix: fix})
			}
			if strings.EqualFold(yamlnode.Text(node, "disabled"), "true") {
				complain("disabled", "disables the plugin", "to run it, delete the disabled key")
				problems[len(problems)-1].MayBeMeant = true
			}
			stray := strayKey(node)
			misspelt := textfile.DidYouMean(stray, []string{"config", "disabled"})
			switch name := yamlnode.Text(node, "name"); {
			case name != "" && name != plugin.Package:
				complain("name", fmt.Sprintf("is for the package %s, so DSH ignores its config", name), "delete its name key")
				row.config = nil
			case row.config != nil && !slices.Contains([]string{"!!map", "!!null", "!!js"}, row.config.ShortTag()):
				complain("config", "has a config that is not a mapping", `write one "key: value" on each line under config`)
			case misspelt != "":
				complain(stray, fmt.Sprintf("has %s, which DSH ignores%s", stray, misspelt), "correct that key")
			case stray != "":
				complain(stray, fmt.Sprintf("has %s beside config, where the plugin does not see it", stray), "indent it under config")
			}
			if found == nil || row.config != nil {
				found = row
			}
		}
	}
	if found != nil {
		if err := found.check(plugin); err != nil {
			place := found.placeAt(yamlnode.KeyOf(err)...)
			problems = append(problems, Problem{Message: fmt.Sprintf("the row at %s is invalid: %v", place, err), Fix: "correct its config"})
		}
	}
	return found, problems
}

// check asks the plugin whether it would accept the config, as far as that is written out.
func (r Row) check(plugin *bridge.Plugin) error {
	var nodes map[string]yaml.Node
	if r.config == nil || r.config.ShortTag() != "!!map" {
		return nil
	}
	if err := r.config.Decode(&nodes); err != nil {
		return err
	}
	config := map[string]json.RawMessage{}
	for key, node := range nodes {
		config[key] = literal(&node)
	}
	return plugin.CheckConfig(config)
}

// literal returns a value as JSON, or nil if only DSH can tell what it is.
func literal(node *yaml.Node) json.RawMessage {
	var value any
	// Decode comes first, since it refuses an alias that holds itself.
	if node.Decode(&value) != nil || isComputed(node) {
		return nil
	}
	data, err := agora.EncodeJSON(value)
	if err != nil {
		return nil
	}
	return data
}

func isComputed(node *yaml.Node) bool {
	node = yamlnode.Resolve(node)
	return node.ShortTag() == "!!js" || slices.ContainsFunc(node.Content, isComputed)
}

// strayKey returns the first key of a row that means nothing to DSH's loader.
func strayKey(row *yaml.Node) string {
	known := []string{"id", "name", "config", "disabled", "group", "inject", "insert", "intercept", "isolate", "<<"}
	for i, key := range yamlnode.Resolve(row).Content {
		if i%2 == 0 && !slices.Contains(known, key.Value) {
			return key.Value
		}
	}
	return ""
}

// inserted returns the entry with this id that the file adds to DSH, or nil.
func (p *patch) inserted(id string) *yaml.Node {
	for _, row := range p.rows() {
		if list := yamlnode.Child(row, "insert"); list != nil {
			if i := slices.IndexFunc(list.Content, func(entry *yaml.Node) bool { return yamlnode.Text(entry, "id") == id }); i >= 0 {
				return list.Content[i]
			}
		}
	}
	return nil
}
