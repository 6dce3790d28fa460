//go:build unix

// Package peers runs the outside A2A and MCP clients that testdata/peers pins.
package peers

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/agora/agora/pkg/testkit/dsh"
	"github.com/agora/agora/pkg/testkit/proc"
)

// Modules returns the folder that holds the packages, or skips the test.
func Modules(t testing.TB) string {
	t.Helper()
	install := os.Getenv("AGORA_TEST_PEERS")
	if install == "" {
		t.Skip("set AGORA_TEST_PEERS to a folder where testdata/peers is installed with npm ci")
	}
	return filepath.Join(install, "node_modules")
}

// Node starts a script that may import the packages, in an empty folder.
func Node(t testing.TB, script string, args ...string) *proc.Process {
	t.Helper()
	source, err := os.ReadFile(script)
	dir := t.TempDir()
	// Node looks for packages beside the script's real path.
	copied := filepath.Join(dir, filepath.Base(script))
	if err == nil {
		err = os.WriteFile(copied, source, 0o600)
	}
	if err == nil {
		err = os.Symlink(Modules(t), filepath.Join(dir, "node_modules"))
	}
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(dsh.Node(t), append([]string{copied}, args...)...)
	cmd.Dir = dir
	return proc.Start(t, cmd)
}
