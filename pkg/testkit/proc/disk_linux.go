package proc

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/agora/agora/pkg/testkit/check"
)

// namespaceVariable marks the copy of the test binary that has mounts of its own.
const namespaceVariable = "AGORA_TEST_NAMESPACE"

// Disk is a small filesystem that only one test and its processes can see.
type Disk struct {
	Dir string

	t testing.TB
}

// OnSmallDisk runs test with a tmpfs of its own. To get a mount namespace it runs
// the calling test again in a new process, so it must be all that the test does.
// It skips where the system does not allow that.
func OnSmallDisk(t *testing.T, megabytes int, test func(Disk)) {
	t.Helper()
	if os.Getenv(namespaceVariable) == "" {
		runInNamespace(t)
		return
	}
	dir := t.TempDir()
	if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, fmt.Sprintf("size=%dm", megabytes)); err != nil {
		t.Skipf("this test needs to mount a tmpfs in a user namespace: %v", err)
	}
	t.Cleanup(func() { _ = syscall.Unmount(dir, syscall.MNT_DETACH) }) // if not, removing dir fails the test
	test(Disk{dir, t})
}

func runInNamespace(t *testing.T) {
	t.Helper()
	only := "^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run="+only)
	cmd.Env = append(os.Environ(), namespaceVariable+"=1", builtVariable+"="+Bin(t))
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	out, err := cmd.CombinedOutput()
	switch {
	case cmd.Process == nil:
		t.Skipf("this test needs a user and mount namespace: %v", err)
	case err == nil && strings.Contains(string(out), "--- SKIP: "+t.Name()):
		t.Skipf("%s", out)
	case err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()):
		t.Fatalf("in its namespace the test ended with %v:\n%s", err, out)
	}
}

// Fill takes all the space that is left, until free is called.
func (d Disk) Fill() (free func()) {
	d.t.Helper()
	filler, err := os.Create(filepath.Join(d.Dir, "filler"))
	check.OK(d.t, err)
	defer filler.Close()
	for block := make([]byte, 64<<10); err == nil; {
		_, err = filler.Write(block)
	}
	if !errors.Is(err, syscall.ENOSPC) {
		d.t.Fatal(err)
	}
	return func() {
		check.OK(d.t, os.Remove(filler.Name()))
	}
}
