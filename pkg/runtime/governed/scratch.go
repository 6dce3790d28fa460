package governed

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/git"
)

const (
	// How long a task's vault outlasts its last step. A day covers a repeat of the publishing.
	keepPublished  = 24 * time.Hour
	keepUnfinished = 30 * 24 * time.Hour
	publishedMark  = "published"

	weighEvery = 10 * time.Second
)

var errFull = fmt.Errorf("the step was stopped, as %w", git.ErrTooLarge)

func (o Options) scratchDir() string { return filepath.Join(o.Dir, "scratch") }

func (o Options) vaultsDir() string { return filepath.Join(o.Dir, "tasks") }

func (a *attempt) vaultDir() string {
	return filepath.Join(a.opts.vaultsDir(), digest(a.main.Dir, a.step.TaskID)[:32])
}

func digest(parts ...string) string { return agora.ContentHash(fmt.Appendf(nil, "%q", parts)) }

// Tidy removes the checkouts that an earlier process left, and old tasks' commits.
// No step may be running.
func Tidy(opts Options) error {
	return errors.Join(removeAll(opts.scratchDir()), opts.expireVaults())
}

func (o Options) expireVaults() error {
	entries, err := os.ReadDir(o.vaultsDir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		dir, keep := filepath.Join(o.vaultsDir(), entry.Name()), keepUnfinished
		if _, missing := os.Stat(filepath.Join(dir, publishedMark)); missing == nil {
			keep = keepPublished
		}
		if info, gone := entry.Info(); gone == nil && time.Since(info.ModTime()) > keep {
			err = errors.Join(err, removeAll(dir))
		}
	}
	return err
}

// openScratch makes the attempt's folder. The context ends with errFull if that grows too large.
func (a *attempt) openScratch(ctx context.Context) (_ context.Context, closeScratch func(), err error) {
	if err := os.MkdirAll(a.opts.scratchDir(), 0o700); err != nil {
		return nil, nil, err
	}
	parent, err := filepath.EvalSymlinks(a.opts.scratchDir())
	if err != nil {
		return nil, nil, err
	}
	if a.scratch, err = os.MkdirTemp(parent, ""); err != nil {
		return nil, nil, err
	}
	ctx, stop := context.WithCancelCause(ctx)
	var weighing sync.WaitGroup
	weighing.Go(func() {
		for ctx.Err() == nil {
			select {
			case <-ctx.Done():
			case <-time.After(weighEvery):
				if weigh(ctx, a.scratch) > a.opts.MaxBytes {
					stop(errFull)
				}
			}
		}
	})
	return ctx, func() {
		stop(nil)
		weighing.Wait()
		a.opts.discard(a.scratch)
	}, nil
}

func weigh(ctx context.Context, dir string) (bytes int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error { // files come and go meanwhile
		if err == nil {
			if info, err := entry.Info(); err == nil {
				bytes += info.Size()
			}
		}
		return ctx.Err()
	})
	return bytes
}

// removeAll also removes folders that were made read-only, as Go's module cache is.
func removeAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error { // what stays is reported below
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}
