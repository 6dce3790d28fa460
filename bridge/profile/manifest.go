package profile

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/textfile"
)

const (
	manifestName = "package.json"
	bundlesKey   = "dsh.profile.bundles"
)

// A new profile starts as `dsh plugin add` would start it.
const (
	baseBundle    = "@deepseek-ai/dsh-base"
	workspaceName = "pnpm-workspace.yaml"
	workspaceText = "packages:\n  - .\n\nnodeLinker: hoisted\nautoInstallPeers: false\n"
)

var appBundles = map[string][]string{"web": {"@deepseek-ai/dsh-web-app"}, "headless": {"@deepseek-ai/dsh-headless"}}

// manifest is a profile's package.json. Edits keep its keys and their order.
type manifest struct{ file }

func (p Profile) readManifest() (*manifest, error) {
	initial := agora.ObjectOf(struct {
		Name         string   `json:"name"`
		Private      bool     `json:"private"`
		Dependencies struct{} `json:"dependencies"`
	}{Name: "dsh-profile-" + p.Name, Private: true})
	f, err := readFile(p.path(manifestName), string(initial))
	if err != nil {
		return nil, err
	}
	f.mark = "" // DSH cannot read JSON that starts with one
	m := &manifest{f}
	var shape struct {
		Dependencies map[string]string `json:"dependencies"`
		DSH          struct {
			Profile struct {
				Bundles []string `json:"bundles"`
			} `json:"profile"`
		} `json:"dsh"`
	}
	err = json.Unmarshal([]byte(f.text), &shape)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, f.errorf(m.lineAt(syntax.Offset), "%v", err)
	} else if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return nil, f.errorf(m.lineAt(wrong.Offset), "%s cannot hold this %s", wrong.Field, wrong.Value)
	} else if !gjson.Parse(f.text).IsObject() {
		return nil, f.errorf(1, "the file must hold a JSON object")
	}
	if f.saved == nil {
		err = m.set(bundlesKey, append([]string{baseBundle}, appBundles[p.Name]...))
	}
	return m, err
}

// lineAt returns the line of the last byte that the decoder had read.
func (m *manifest) lineAt(read int64) int { return textfile.Line(m.text, max(int(read)-1, 0)) }

func dependencyKey(name string) string { return "dependencies." + gjson.Escape(name) }

// dependency returns where a package comes from, or "" if it is not a dependency.
func (m *manifest) dependency(name string) string { return gjson.Get(m.text, dependencyKey(name)).Str }

func (m *manifest) bundles() []string {
	var names []string
	for _, name := range gjson.Get(m.text, bundlesKey).Array() {
		names = append(names, name.Str)
	}
	return names
}

// add makes a package a dependency and a bundle. A bundle keeps its place.
func (m *manifest) add(name, source string) error {
	if m.dependency(name) != source {
		if err := m.set(dependencyKey(name), source); err != nil {
			return err
		}
	}
	if slices.Contains(m.bundles(), name) {
		return nil
	}
	return m.set(bundlesKey, append(m.bundles(), name))
}

func (m *manifest) remove(name string) error {
	if err := m.replace(sjson.Delete(m.text, dependencyKey(name))); err != nil {
		return err
	}
	return m.set(bundlesKey, slices.DeleteFunc(m.bundles(), func(bundle string) bool { return bundle == name }))
}

func (m *manifest) set(key string, value any) error {
	encoded, err := agora.EncodeJSON(value)
	if err != nil {
		return err
	}
	return m.replace(sjson.SetRaw(m.text, key, string(encoded)))
}

// replace takes the result of an edit, and indents it as DSH and pnpm do.
func (m *manifest) replace(text string, err error) error {
	if err != nil {
		return err
	}
	var indented bytes.Buffer
	if err := json.Indent(&indented, []byte(strings.TrimSpace(text)), "", "  "); err != nil {
		return err
	}
	m.text = m.withLineEndings(indented.String() + "\n")
	return nil
}
