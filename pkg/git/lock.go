package git

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/moby/sys/atomicwriter"
)

// Locked is a working tree whose repository no other caller of [Tree.Lock] has.
type Locked struct {
	*Tree
	// ID tells this repository from its clones, and never changes.
	ID string

	release func() error
}

// ErrBusy says that another process is changing the repository.
var ErrBusy = errors.New("the repository is busy")

// Lock waits for the repository's lock, and returns [ErrBusy] if patience runs
// out. The system frees the lock of a process that dies; on Unix, only once the
// git processes that it started have ended too.
func (t *Tree) Lock(ctx context.Context, patience time.Duration) (*Locked, error) {
	shared := filepath.Join(t.commonDir, "agora")
	if err := os.MkdirAll(shared, 0o777); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, patience, ErrBusy)
	defer cancel()
	tree := *t
	l := &Locked{Tree: &tree}
	for {
		if taken, err := l.tryLock(filepath.Join(shared, "lock")); err != nil {
			return nil, err
		} else if taken {
			break
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(20 * time.Millisecond):
		}
	}
	idFile := filepath.Join(shared, "id")
	id, err := os.ReadFile(idFile)
	if errors.Is(err, fs.ErrNotExist) {
		id = []byte(rand.Text())
		err = atomicwriter.WriteFile(idFile, id, 0o644)
	}
	if err != nil {
		l.Unlock()
		return nil, err
	}
	l.ID = string(id)
	return l, nil
}

// Unlock frees the lock.
func (l *Locked) Unlock() { _ = l.release() } // only closes a file that was never written
