//go:build unix

package proc

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
)

var binDir string

// builtVariable tells a copy of the test binary where the programs are already.
const builtVariable = "AGORA_TEST_BIN"

// Main runs the tests, and removes the programs that they built.
func Main(m interface{ Run() int }) int {
	if binDir = os.Getenv(builtVariable); binDir != "" {
		build = func() error { return nil }
		return m.Run()
	}
	var err error
	if binDir, err = os.MkdirTemp("", "agora-bin-"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer os.RemoveAll(binDir)
	return m.Run()
}

// Root returns the folder that holds go.mod.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := root()
	check.OK(t, err)
	return dir
}

// Bin returns the folder with the programs. They have the race detector if the test has.
func Bin(t testing.TB) string {
	t.Helper()
	if binDir == "" {
		t.Fatal("proc.Main must be called from TestMain")
	}
	check.OK(t, build())
	return binDir
}

// BuildPatched returns the path of a program in which one piece of one source
// file is replaced, through go build -overlay. The file is named from [Root], and
// must hold old exactly once.
func BuildPatched(t testing.TB, program, file, old, replacement string) string {
	t.Helper()
	file = filepath.Join(Root(t), file)
	source, err := os.ReadFile(file)
	check.OK(t, err)
	if n := strings.Count(string(source), old); n != 1 {
		t.Fatalf("the patch no longer applies: %s holds %q %d times", file, old, n)
	}
	dir := t.TempDir()
	patched, overlay := filepath.Join(dir, "patched.go"), filepath.Join(dir, "overlay.json")
	check.OK(t, os.WriteFile(patched, []byte(strings.Replace(string(source), old, replacement, 1)), 0o600))
	check.OK(t, os.WriteFile(overlay, agora.ObjectOf(map[string]any{"Replace": map[string]string{file: patched}}), 0o600))
	check.OK(t, goBuild(Root(t), "-overlay", overlay, "-o", dir, "./cmd/"+program))
	return filepath.Join(dir, program)
}

var root = sync.OnceValues(func() (string, error) {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	return filepath.Dir(strings.TrimSpace(string(goMod))), err
})

var build = sync.OnceValue(func() error {
	dir, err := root()
	if err != nil {
		return err
	}
	// go test repeats a cached result unless a folder that the test read has changed.
	for _, sources := range []string{"a2a", "bridge", "cmd", "manifest", "mcp", "pkg", "signing"} {
		if err := filepath.WalkDir(filepath.Join(dir, sources), func(_ string, _ fs.DirEntry, err error) error { return err }); err != nil {
			return err
		}
	}
	return goBuild(dir, "-o", binDir, "./cmd/...")
})

// Race reports whether the test, and so the programs, have the race detector.
func Race() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

func goBuild(dir string, args ...string) error {
	cmd := exec.Command("go", append([]string{"build", fmt.Sprint("-race=", Race()), "-buildvcs=false"}, args...)...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("build the programs: %w\n%s", err, out)
	}
	return nil
}
