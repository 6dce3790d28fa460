//go:build !linux

package postgres

import (
	"fmt"
	"os/exec"
	"runtime"
	"syscall"
)

const immediateShutdown = syscall.SIGQUIT

func confine(*exec.Cmd, string) error {
	if runtime.GOOS == "windows" {
		return fmt.Errorf("these tests need a Unix system: %w", ErrMissing)
	}
	return nil
}
