package git

import "github.com/gofrs/flock"

func (l *Locked) tryLock(path string) (bool, error) {
	lock := flock.New(path)
	l.release = lock.Unlock
	return lock.TryLock()
}
