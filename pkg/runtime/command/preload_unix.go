//go:build unix

package command

import (
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

const (
	usualPipeSize = 64 << 10
	setPipeSize   = 1031 // F_SETPIPE_SZ, which only Linux has
)

// preload puts as much of input into a pipe as fits, and returns the rest. An
// agent outlives a node that is killed, and would take whatever it had been sent
// until then for its whole prompt.
func preload(w *os.File, input string) (rest string) {
	var written int
	if conn, err := w.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { // whatever fails here, the rest is written later
			if runtime.GOOS == "linux" && len(input) > usualPipeSize {
				_, _ = unix.FcntlInt(fd, setPipeSize, len(input))
			}
			written, _ = unix.Write(int(fd), []byte(input)) // the pipes of os.Pipe do not block
		})
	}
	return input[max(written, 0):]
}
