package profile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agora/agora/bridge"
	"github.com/agora/agora/pkg/testkit/check"
)

var program = Program{Program: bridge.Program{Path: filepath.Join(os.TempDir(), "demo"), Args: []string{"serve"}}}

func demo() Plugin {
	config := bridge.NewConfig(struct {
		URL  string `json:"url"`
		Code int    `json:"code"`
	}{})
	return Plugin{Plugin: &bridge.Plugin{Package: "dsh-demo", ID: "demo", Version: "1.0.0", Config: config}, Replaces: []string{"old-demo"}}
}

func newProfile(t *testing.T) Profile { return Profile{Home: t.TempDir(), Name: "web"} }

// snapshot returns the text of each file under dir, and "" for each folder.
func snapshot(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	check.OK(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if files[path] = ""; err == nil && !entry.IsDir() {
			files[path] = check.Read(t, filepath.Join(dir, path))
		}
		return err
	}))
	return files
}

// writePackage writes a package that adds a row with this id.
func writePackage(t *testing.T, dir, name, id string) {
	t.Helper()
	check.Write(t, filepath.Join(dir, manifestName), `{"name": "`+name+`", "version": "0.6.0", "dsh": {"bundle": {"patch": "./rows.yml"}}}`)
	check.Write(t, filepath.Join(dir, "rows.yml"), "- insert: [{id: "+id+", name: '"+name+"'}]\n")
}

func install(t *testing.T, p Profile) Installation {
	t.Helper()
	done, err := p.Install(demo(), program)
	check.OK(t, err)
	return done
}

func uninstall(t *testing.T, p Profile) Removal {
	t.Helper()
	done, err := p.Uninstall(demo().Plugin)
	check.OK(t, err)
	return done
}

func inspect(t *testing.T, p Profile) State {
	t.Helper()
	state, err := p.Inspect(demo())
	check.OK(t, err)
	return state
}

const usersManifest = `{
  "scripts": {
    "z": "a && b <c>"
  },
  "dsh": {
    "profile": {
      "bundles": [
        "@deepseek-ai/dsh-base",
        "@a/b.c"
      ]
    }
  },
  "dependencies": {
    "@a/b.c": "^1.0.0"
  },
  "big": 12345678901234567890
}
`

func TestUninstallUndoesInstallAndKeepsData(t *testing.T) {
	for _, manifest := range []string{usersManifest, crlf(usersManifest)} {
		p := newProfile(t)
		check.Write(t, p.path(manifestName), manifest)
		check.Write(t, p.PatchPath(), "[]\n")
		check.Write(t, filepath.Join(p.Home, "storages", "demo", "store.db"), "data")
		before := snapshot(t, p.Home)
		check.Is(t, uninstall(t, p), Removal{})

		if done := install(t, p); done.CreatedProfile || done.Upgraded || !done.AddedRow {
			t.Errorf("installed %+v", done)
		}
		check.Is(t, inspect(t, p).Package.Program, program.Program)
		check.Is(t, uninstall(t, p), Removal{Removed: true})
		check.Is(t, snapshot(t, p.Home), before)
	}
}

func TestInstallingAgainUpgradesAndRepairs(t *testing.T) {
	p := newProfile(t)
	install(t, p)
	manifest, stale := check.Read(t, p.path(manifestName)), p.path(modulesDir, "dsh-demo", "stale.js")
	check.Write(t, stale, "")
	check.OK(t, os.Remove(p.path(modulesDir, "dsh-demo", bridge.ManifestFile)))
	check.Contains(t, inspect(t, p).Absent, "damaged")

	newer := demo()
	newer.Version = "2.0.0"
	done, err := p.Install(newer, program)
	check.OK(t, err)
	check.Is(t, done.Upgraded, true)
	check.Is(t, inspect(t, p).Package.Version, "2.0.0")
	check.Is(t, exists(stale), false)
	check.Is(t, check.Read(t, p.path(manifestName)), manifest)
}

func TestATemporaryProgramIsCopied(t *testing.T) {
	p, built := newProfile(t), filepath.Join(t.TempDir(), "demo")
	check.Write(t, built, "the program")
	done, err := p.Install(demo(), Program{Program: bridge.Program{Path: built}, Temporary: true})
	check.OK(t, err)
	check.OK(t, os.Remove(built))
	check.Is(t, check.Read(t, inspect(t, p).Package.Program.Path), "the program")

	_, err = p.Install(demo(), Program{Program: bridge.Program{Path: done.Program}})
	check.OK(t, err)
	check.Is(t, exists(done.Program), true)
	install(t, p)
	check.Is(t, exists(done.Program), false)
}

func TestAnotherPluginInItsPlaceIsFoundFirst(t *testing.T) {
	for _, c := range []struct{ name, rowID, fix string }{
		{"dsh-demo", "demo", "dsh plugin --profile web remove dsh-demo"},
		{"@fork/demo", "demo", "dsh plugin --profile web remove @fork/demo"},
		{"old-demo", "", "dsh plugin --profile web remove old-demo"}, // listed, and not fetched yet
		{"old-demo", "unrelated", ""},
	} {
		p := newProfile(t)
		check.Write(t, p.path(manifestName), strings.ReplaceAll(usersManifest, "@a/b.c", c.name))
		if c.rowID != "" {
			writePackage(t, p.path(modulesDir, c.name), c.name, c.rowID)
		}
		before := snapshot(t, p.Home)
		check.Is(t, uninstall(t, p), Removal{})
		if c.fix == "" {
			install(t, p)
			continue
		}
		_, err := p.Install(demo(), program)
		if clashes, _ := errors.AsType[ClashError](err); len(clashes) != 1 || !strings.Contains(clashes[0].Fix, c.fix) {
			t.Errorf("%+v gave %v", c, err)
		}
		check.Is(t, snapshot(t, p.Home), before)
	}
}

func TestARowThatInsertsTheIDClashes(t *testing.T) {
	p := newProfile(t)
	check.Write(t, p.PatchPath(), "- insert:\n  - {id: other}\n  - {id: demo, name: /src/demo.js}\n")
	_, err := p.Install(demo(), program)
	clashes, _ := errors.AsType[ClashError](err)
	check.Contains(t, clashes.Error(), p.PatchPath()+":3 inserts")
}

func TestInspectReadsTheRowThatDSHUses(t *testing.T) {
	p := newProfile(t)
	check.Write(t, p.PatchPath(), "- {id: demo, config: {url: a}}\n- {id: demo, config: {url: b, code: !!js x}}\n- {id: demo, disabled: false}\n")
	state := inspect(t, p)
	check.Is(t, []any{state.Row.Line, state.Row.Setting("url"), state.Row.Setting("code"), len(state.Problems)}, []any{2, "b", "", 0})
	check.Write(t, filepath.Join(p.Home, patchName), "- {id: demo, config: {url: c}}\n")
	check.Is(t, inspect(t, p).Row.Setting("url"), "c")
	check.OK(t, os.Remove(filepath.Join(p.Home, patchName)))

	for row, problem := range map[string]string{
		"{id: demo, name: old-demo, config: {a: 1}}":  "is for the package old-demo",
		"{id: demo, confg: {url: a}}":                 `confg, which DSH ignores; did you mean "config"?`,
		"{id: demo, config: {url: \xc4\xe3\xba\xc3}}": "url holds bytes that are not UTF-8",
		"{id: demo, disabled: true}":                  "disables",
		"{id: demo, config: 'url=a'}":                 "not a mapping",
		"{id: demo, config: , url: a}":                "url beside config",
		"{id: demo, config: {url: &a b, code: *a}}":   "code: got string, want integer",
		"{id: demo, config: {url: &a [*a], Code: 1}}": `"Code" is not a known key`,
	} {
		check.Write(t, p.PatchPath(), "- "+row)
		check.Contains(t, install(t, p).Problems[0].Message, problem)
	}
}

func TestAProblemNamesTheLineOfItsKey(t *testing.T) {
	p := newProfile(t)
	for _, rest := range []string{
		"config:\n    url: a\n    code: b", "config:\n    url: a\n    Code: 1", "config:\n    url: a\n  disabled: true",
		"config:\n    url: a\n  code: 1", "config:\n    url: a\n  name: other",
	} {
		check.Write(t, p.PatchPath(), "- id: demo\n  "+rest+"\n")
		check.Contains(t, install(t, p).Problems[0].Message, p.PatchPath()+":4 ")
	}
}

func TestNames(t *testing.T) {
	for _, name := range []string{"", ".", "..", "a/b", `a\b`, "node_modules"} {
		if _, err := Named(t.TempDir(), name); err == nil {
			t.Errorf("%q was accepted", name)
		}
	}
}
