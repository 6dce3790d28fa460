package bridge_test

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/agora/agora/bridge"
	"github.com/agora/agora/pkg/testkit/check"
)

func noopTool[In any](name string) bridge.Tool {
	return bridge.NewTool(name, "Does nothing.", func(context.Context, bridge.Call, In) (bridge.Result, error) { return bridge.Result{}, nil })
}

func samplePlugin() *bridge.Plugin {
	type values struct{ A, B, C string }
	return &bridge.Plugin{
		Package: "@acme/dsh-sample", ID: "sample", Version: "1.2.3",
		Tools:    []bridge.Tool{noopTool[values]("noop")},
		Settings: bridge.NewSettings(values{}),
	}
}

func sampleProgram() bridge.Program {
	return bridge.Program{Path: filepath.Join(os.TempDir(), "sample"), Args: []string{"serve"}}
}

func TestArchiveIsReproducible(t *testing.T) {
	var first []byte
	for range 5 {
		out := filepath.Join(t.TempDir(), "new", "sample.tgz")
		check.OK(t, samplePlugin().Generate(out, sampleProgram()))
		archive, err := os.ReadFile(out)
		check.OK(t, err)
		if first != nil && !bytes.Equal(first, archive) {
			t.Fatal("two archives of one plugin differ")
		}
		first = archive
	}
}

func TestPackageNeedsNothingFromNPM(t *testing.T) {
	files, err := samplePlugin().Files(sampleProgram())
	check.OK(t, err)
	if keys := gjson.GetBytes(files["package.json"], "@keys").Raw; keys != `["description","dsh","exports","name","type","version"]` {
		t.Errorf("package.json has the keys %s", keys)
	}
}

func TestGenerateWritesOnlyOverItsOwnFolder(t *testing.T) {
	ours, theirs := t.TempDir(), t.TempDir()
	for range 2 {
		check.OK(t, samplePlugin().Generate(ours, sampleProgram()))
	}
	kept := filepath.Join(theirs, "package.json")
	check.OK(t, os.WriteFile(kept, []byte("mine"), 0o600))
	err := samplePlugin().Generate(theirs, sampleProgram())
	if text, _ := os.ReadFile(kept); err == nil || string(text) != "mine" {
		t.Errorf("Generate = %v, and left %q", err, text)
	}
	if err := samplePlugin().Generate(ours, bridge.Program{Path: "sample"}); err == nil {
		t.Error("a program that needs PATH was accepted")
	}
}

func TestDigestFollowsWhatDSHSees(t *testing.T) {
	digest := func(change func(*bridge.Plugin)) string {
		p := samplePlugin()
		change(p)
		sum, err := p.Digest()
		check.OK(t, err)
		return sum
	}
	original := digest(func(*bridge.Plugin) {})
	if digest(func(p *bridge.Plugin) { p.Version = "1.2.4" }) != original {
		t.Error("a new version alone calls for a new package")
	}
	if digest(func(p *bridge.Plugin) { p.Tools[0] = noopTool[struct{ D int }]("noop") }) == original {
		t.Error("a tool's schema changed unnoticed")
	}
}

func TestMistakesInADeclarationAreNamed(t *testing.T) {
	type badTag struct {
		A string `bridge:"secrte"`
	}
	type reserved struct {
		A string `json:"bridge"`
	}
	for want, change := range map[string]func(*bridge.Plugin){
		`Package "../x" must match`:     func(p *bridge.Plugin) { p.Package = "../x" },
		`ID "" must match`:              func(p *bridge.Plugin) { p.ID = "" },
		`Version "v1" must match`:       func(p *bridge.Plugin) { p.Version = "v1" },
		`tool "noop" is declared twice`: func(p *bridge.Plugin) { p.Tools = append(p.Tools, p.Tools[0]) },
		`tool "a.b" must match`:         func(p *bridge.Plugin) { p.Tools[0].Name = "a.b" },
		`must have "type": "object"`:    func(p *bridge.Plugin) { p.Tools[0] = noopTool[string]("noop") },
		`the schema is not JSON`:        func(p *bridge.Plugin) { p.Tools[0].Schema = json.RawMessage("{") },
		`command "go" needs Run`:        func(p *bridge.Plugin) { p.Commands = []bridge.Command{{Name: "go"}} },
		`route "/" must match`:          func(p *bridge.Plugin) { p.Routes = []bridge.Route{{Path: "/"}} },
		`bridge-settings" is declared`:  func(p *bridge.Plugin) { p.Routes = []bridge.Route{{Path: p.SettingsPath()}} },
		`a MaxBody of at most 16 MiB`: func(p *bridge.Plugin) {
			p.Routes = []bridge.Route{{Path: "/a", Handler: http.NewServeMux(), MaxBody: 17 << 20}}
		},
		`guard "g" needs Check`:          func(p *bridge.Plugin) { p.Guards = []bridge.Guard{{Name: "g"}} },
		`section "s" needs Text`:         func(p *bridge.Plugin) { p.Sections = []bridge.Section{{Name: "s"}} },
		`panel "p" needs a Slot`:         func(p *bridge.Plugin) { p.Panels = []bridge.Panel{{ID: "p"}} },
		`int is not a struct`:            func(p *bridge.Plugin) { p.Config = bridge.NewConfig(0) },
		`the unknown bridge tag "secrte`: func(p *bridge.Plugin) { p.Settings = bridge.NewSettings(badTag{}) },
		`the key "bridge" is reserved`:   func(p *bridge.Plugin) { p.Config = bridge.NewConfig(reserved{}) },
	} {
		p := samplePlugin()
		change(p)
		if _, err := p.Files(sampleProgram()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %s", err, want)
		}
	}
}

func TestOnlyAnExportedModuleCanBeImported(t *testing.T) {
	plugin := samplePlugin()
	plugin.Modules = []bridge.Module{{Name: "inner", Source: "export function install() {}"}, {Name: "sdk", Source: "export {}", Exported: true}}
	files, err := plugin.Files(sampleProgram())
	check.OK(t, err)
	exports := gjson.GetBytes(files["package.json"], "exports").Map()
	if _, leaked := exports["./inner"]; leaked || exports["./sdk"].Str != "./modules/sdk.js" {
		t.Errorf("exports = %v", exports)
	}
	if installed := gjson.GetBytes(files[bridge.ManifestFile], `declaration.features.#(%"modules/*")#`).Raw; installed != `["modules/inner.js"]` {
		t.Errorf("installed modules = %s", installed)
	}
	plugin.Modules[0].Name = "../index"
	if _, err := plugin.Files(sampleProgram()); err == nil {
		t.Error("a module was written outside its folder")
	}
}
