//go:build unix

package git

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// tryLock hands the locked file to each git process, so that one which outlives
// this process still keeps others out.
func (l *Locked) tryLock(path string) (bool, error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDONLY, 0o644)
	if err != nil {
		return false, err
	}
	if err := unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB); errors.Is(err, unix.EWOULDBLOCK) {
		return false, file.Close()
	} else if err != nil {
		return false, errors.Join(err, file.Close())
	}
	l.inherited, l.release = []*os.File{file}, file.Close
	return true, nil
}
