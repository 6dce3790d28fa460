package profile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/moby/sys/atomicwriter"

	"github.com/agora/agora/bridge"
)

const packageDir = "package"

// source is the plugin's entry among the profile's dependencies.
func source(plugin *bridge.Plugin) string { return "file:" + path.Join(ownDir, plugin.ID, packageDir) }

// Program is the command that is to serve a plugin.
type Program struct {
	bridge.Program
	// Temporary says that the file will be deleted, as one that `go run` built
	// is. The profile then keeps a copy.
	Temporary bool
}

// Installation is what [Profile.Install] did.
type Installation struct {
	CreatedProfile bool `json:"created_profile"`
	// Upgraded says that the profile had the plugin already.
	Upgraded bool `json:"upgraded"`
	// Program is the file that DSH will start.
	Program  string `json:"program"`
	Row      Row    `json:"row"`
	AddedRow bool   `json:"added_row"`
	// Problems are mistakes in the user's rows, which are left as they are.
	Problems []Problem `json:"problems"`
}

// Install adds or upgrades the plugin, and creates the profile if need be. It
// adds an empty row unless the user has one, and keeps every other byte of the
// rows. It mends only what DSH does not start on, in the profile and in the home:
// UTF-16 becomes UTF-8, and a file with no list gets an empty one.
//
// After a [*FileError] or a [ClashError] nothing has changed. After any other
// error, installing again is safe.
func (p Profile) Install(plugin Plugin, program Program) (Installation, error) {
	c, err := p.read()
	if err != nil {
		return Installation{}, err
	}
	if clashes := c.clashes(plugin); clashes != nil {
		return Installation{}, ClashError(clashes)
	}
	done := Installation{CreatedProfile: c.manifest.saved == nil, Upgraded: c.has(plugin.Plugin)}
	row, _ := findRow(plugin.Plugin, c.patches)
	if done.AddedRow = row == nil; done.AddedRow {
		if err := c.patches[0].addRow(plugin.ID); err != nil {
			return Installation{}, err
		}
	}
	for _, rows := range c.patches {
		if rows.list == nil {
			rows.text = rows.appended(noRows)
		}
	}
	row, done.Problems = findRow(plugin.Plugin, c.patches)
	done.Row = *row
	if err := c.manifest.add(plugin.Package, source(plugin.Plugin)); err != nil {
		return Installation{}, err
	}

	// DSH does not start if a listed package is missing, so the list comes last.
	if done.Program, err = p.writePackage(plugin.Plugin, program); err != nil {
		return Installation{}, err
	}
	if workspace := p.path(workspaceName); done.CreatedProfile && !exists(workspace) {
		if err := atomicwriter.WriteFile(workspace, []byte(workspaceText), 0o644); err != nil {
			return Installation{}, err
		}
	}
	for i, rows := range c.patches {
		if i > 0 && rows.saved == nil {
			continue // the home needs no such file
		}
		if err := rows.save(); err != nil {
			return Installation{}, err
		}
	}
	return done, c.manifest.save()
}

// writePackage returns the path of the program that the package starts.
func (p Profile) writePackage(plugin *bridge.Plugin, program Program) (string, error) {
	kept := p.path(ownDir, plugin.ID, "bin")
	if program.Temporary {
		var err error
		if program.Path, err = CopyProgram(program.Path, kept); err != nil {
			return "", err
		}
	}
	for _, dir := range []string{p.path(ownDir, plugin.ID, packageDir), p.path(modulesDir, plugin.Package)} {
		if err := replaceDir(dir, func(fresh string) error { return plugin.Generate(fresh, program.Program) }); err != nil {
			return "", err
		}
	}
	if filepath.Dir(program.Path) != kept {
		_ = os.RemoveAll(kept) // Windows keeps a copy that is still running, until next time
	}
	return program.Path, nil
}

// CopyProgram copies a program into dir, and returns the copy's path. An earlier
// copy that is running is not disturbed.
func CopyProgram(program, dir string) (string, error) {
	copied := filepath.Join(dir, filepath.Base(program))
	data, err := os.ReadFile(program)
	if err == nil {
		err = os.MkdirAll(dir, 0o755)
	}
	if err == nil {
		err = atomicwriter.WriteFile(copied, data, 0o755)
	}
	if err != nil {
		return "", fmt.Errorf("keep a copy of the program: %w", err)
	}
	return copied, nil
}

// replaceDir swaps dir for a folder that write has filled. If dir is a link, as
// pnpm makes to a user's folder, its target is left alone.
func replaceDir(dir string, write func(fresh string) error) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(filepath.Dir(dir), ".install-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	fresh, old := filepath.Join(scratch, "new"), filepath.Join(scratch, "old")
	if err := write(fresh); err != nil {
		return err
	}
	if err := os.Rename(dir, old); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.Rename(fresh, dir); err != nil {
		_ = os.Rename(old, dir) // there may have been none
		return err
	}
	return nil
}
