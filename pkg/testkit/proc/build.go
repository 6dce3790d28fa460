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
)

var binDir string

// Main runs the tests, and removes the programs that they built.
func Main(m *testing.M) int {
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
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// Bin returns the folder with the programs. They have the race detector if the test has.
func Bin(t testing.TB) string {
	t.Helper()
	if binDir == "" {
		t.Fatal("proc.Main must be called from TestMain")
	}
	if err := build(); err != nil {
		t.Fatal(err)
	}
	return binDir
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
	if err := filepath.WalkDir(filepath.Join(dir, "cmd"), func(_ string, _ fs.DirEntry, err error) error { return err }); err != nil {
		return err
	}
	info, _ := debug.ReadBuildInfo()
	race := slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	cmd := exec.Command("go", "build", fmt.Sprint("-race=", race), "-buildvcs=false", "-o", binDir, "./cmd/...")
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("build the programs: %w\n%s", err, out)
	}
	return nil
})
