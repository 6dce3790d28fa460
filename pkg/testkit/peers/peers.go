//go:build unix

// Package peers runs the outside A2A and MCP clients that testdata/peers pins.
package peers

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/dsh"
	"github.com/agora/agora/pkg/testkit/proc"
)

// Modules returns the folder that holds the packages, or skips the test.
func Modules(t testing.TB) string {
	t.Helper()
	return filepath.Join(check.Env(t, "AGORA_TEST_PEERS", "a folder where testdata/peers is installed with npm ci"), "node_modules")
}

// Node starts a script that may import the packages, in an empty folder.
func Node(t testing.TB, script string, args ...string) *proc.Process {
	t.Helper()
	dir := t.TempDir()
	// Node looks for packages beside the script's real path.
	copied := filepath.Join(dir, filepath.Base(script))
	check.OK(t, os.WriteFile(copied, check.Must(os.ReadFile(script)), 0o600))
	check.OK(t, os.Symlink(Modules(t), filepath.Join(dir, "node_modules")))
	cmd := exec.Command(dsh.Node(t), append([]string{copied}, args...)...)
	cmd.Dir = dir
	return proc.Start(t, cmd)
}
