package main

import (
	"cmp"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/manifest"
	"github.com/agora/agora/manifest/conformance"
	"github.com/agora/agora/pkg/runtime/extension"
)

//go:embed starter/agent.sh
var starterScript string

// initFolder writes a small extension that works as it is.
func (p *program) initFolder(dir string, in initInput) error {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	entry := extension.Entry{
		Shape: conformance.Shape{
			Protocol: conformance.ExtensionProtocol, ID: cmp.Or(in.id, idFrom(filepath.Base(absolute))),
			Kind: manifest.KindRuntime, Capabilities: []string{manifest.Execute},
		},
		Version: cmp.Or(in.version, firstVersion),
		Command: []string{"sh", "./agent.sh"},
	}
	if entry.ID == "" {
		return cli.Usagef("the folder's name gives no id; add one, such as --id hello")
	} else if !manifest.ValidID(entry.ID) {
		return cli.Usagef("--id %s", manifest.IDRule)
	}
	if held, _ := os.ReadDir(dir); len(held) > 0 {
		return fmt.Errorf("%s is not empty; name a new folder, or a package to write a manifest for", dir)
	}
	text, err := json.Marshal(entry, jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if err := createFile(filepath.Join(dir, extension.EntryFile), append(text, '\n'), 0o644); err != nil {
		return err
	}
	if err := createFile(filepath.Join(dir, "agent.sh"), []byte(strings.ReplaceAll(starterScript, "EXTENSION_ID", entry.ID)), 0o755); err != nil {
		return err
	}
	return p.print(map[string]string{"folder": dir, "id": entry.ID},
		fmt.Sprintf("Wrote the extension %s in %s. Edit agent.sh, then:\n  %s\n  %s", entry.ID, dir, suggest("conformance", dir), suggest("pack", dir)))
}
