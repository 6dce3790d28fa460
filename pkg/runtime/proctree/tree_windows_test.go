package proctree

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/agora/agora/pkg/testkit/check"
)

func TestAWorkspaceCannotPlantTheCommand(t *testing.T) {
	workspace, installed := t.TempDir(), t.TempDir()
	check.OK(t, os.WriteFile(filepath.Join(workspace, "agent.cmd"), []byte("@echo x> planted"), 0o700))
	check.OK(t, os.WriteFile(filepath.Join(installed, "agent.cmd"), []byte("@exit 0"), 0o700))
	t.Setenv("PATH", installed)
	cmd := Shell("agent")
	cmd.Dir = workspace
	tree := check.Must(Start(cmd, ""))
	defer tree.Close()
	check.OK(t, tree.Wait())
	check.Fails(t, check.Err(os.Stat(filepath.Join(workspace, "planted"))), fs.ErrNotExist)
}
