package bridge

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/moby/sys/atomicwriter"

	"github.com/agora/agora/pkg/agora"
)

// ManifestFile is the file of a generated package that holds its [Manifest].
const ManifestFile = "bridge.json"

// Program is the command that serves a plugin.
type Program struct {
	// Path must be absolute: DSH's PATH is not the user's.
	Path string   `json:"path"`
	Args []string `json:"args"`
}

// Manifest says what a generated package expects of its program.
type Manifest struct {
	Protocol int `json:"protocol"`
	// Digest must equal the program's [Plugin.Digest].
	Digest  string  `json:"digest"`
	Program Program `json:"program"`
	Fix     string  `json:"fix"`
}

// Digest identifies the plugin's declaration and the bridge's JavaScript. A
// program serves only a package that was generated with the same digest.
func (p *Plugin) Digest() (string, error) {
	d, scripts, err := p.declare()
	if err != nil {
		return "", err
	}
	return d.digest(scripts), nil
}

// Files returns the package's files by their slash-separated paths. They depend
// only on the plugin and the program.
func (p *Plugin) Files(program Program) (map[string][]byte, error) {
	if !filepath.IsAbs(program.Path) {
		return nil, fmt.Errorf("the program's path must be absolute, and %q is not", program.Path)
	}
	d, files, err := p.declare()
	if err != nil {
		return nil, err
	}
	manifest := Manifest{protocol, d.digest(files), program, cmp.Or(p.Fix, "generate the plugin again with its program, add it to the profile")}
	files[ManifestFile] = indented(struct {
		Manifest
		Declaration declaration `json:"declaration"`
	}{manifest, d})
	files["cordis.patch.yml"] = fmt.Appendf(nil, "- insert:\n    - id: %q\n      name: %q\n", p.ID, p.Package)

	exports := map[string]string{".": "./index.js", "./package.json": "./package.json"}
	for _, name := range d.Exports {
		exports["./"+name] = "./" + Module{Name: name}.path()
	}
	dsh := map[string]any{"bundle": map[string]string{"patch": "./cordis.patch.yml"}}
	if len(d.Panels) > 0 || d.Settings != nil {
		exports["./client"], dsh["client"] = "./client.js", map[string]string{"platform": "web"}
		// DSH serves one classic script, in a scope shared with other plugins.
		files["client.js"] = fmt.Appendf(nil, "(() => {\n%s\n%s\nloadClient(%s)\n})()\n", files["browser/card.js"], files["browser/client.js"],
			agora.ObjectOf(declaration{Package: d.Package, ID: d.ID, Panels: d.Panels, Settings: d.Settings}))
	}
	maps.DeleteFunc(files, func(name string, _ []byte) bool { return strings.HasPrefix(name, "browser/") })
	files["package.json"], err = json.MarshalIndent(map[string]any{ // sorts the keys
		"name": p.Package, "version": cmp.Or(p.Version, "0.0.0"), "description": p.Description,
		"type": "module", "exports": exports, "dsh": dsh,
	}, "", "  ")
	return files, err
}

func indented(v any) []byte {
	var text bytes.Buffer
	_ = json.Indent(&text, agora.ObjectOf(v), "", "  ") // it was just encoded
	return append(text.Bytes(), '\n')
}

// Generate writes the package to out: a reproducible archive if out ends in
// ".tgz" or ".tar.gz", and else a folder, which must be empty or hold a generated package.
func (p *Plugin) Generate(out string, program Program) error {
	files, err := p.Files(program)
	if err != nil {
		return err
	}
	if strings.HasSuffix(out, ".tgz") || strings.HasSuffix(out, ".tar.gz") {
		archive, err := pack(files)
		if err != nil {
			return err
		}
		return writeFile(out, archive)
	}
	entries, err := os.ReadDir(out)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if len(entries) > 0 && !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == ManifestFile }) {
		return fmt.Errorf("%s holds other files; name a new or empty folder", out)
	}
	// The manifest sorts first, so a folder left half written can be written again.
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := writeFile(filepath.Join(out, filepath.FromSlash(name)), files[name]); err != nil {
			return err
		}
	}
	return nil
}

func writeFile(name string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	return atomicwriter.WriteFile(name, data, 0o644)
}

func pack(files map[string][]byte) ([]byte, error) {
	var packed bytes.Buffer
	compressed := gzip.NewWriter(&packed)
	archive := tar.NewWriter(compressed)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		header := &tar.Header{Name: "package/" + name, Mode: 0o644, Size: int64(len(files[name])), ModTime: time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)}
		if err := archive.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := archive.Write(files[name]); err != nil {
			return nil, err
		}
	}
	err := errors.Join(archive.Close(), compressed.Close())
	return packed.Bytes(), err
}
