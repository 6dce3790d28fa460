package governed

import (
	"crypto/rand"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"
)

// maxRemovals bounds the disk that finished checkouts can hold.
const maxRemovals = 4

// Bin removes finished checkouts in the background. That takes about half as long
// as making them, and no step has to wait for it.
type Bin struct{ removals errgroup.Group }

// NewBin returns an empty bin.
func NewBin() *Bin {
	b := &Bin{}
	b.removals.SetLimit(maxRemovals)
	return b
}

// Wait returns when the bin is empty. No step may be running.
func (b *Bin) Wait() { _ = b.removals.Wait() }

// discard takes dir out of its place at once, so that it is no longer weighed.
// What cannot be removed is left to [Tidy].
func (o Options) discard(dir string) {
	aside := filepath.Join(o.scratchDir(), rand.Text())
	if os.Rename(dir, aside) == nil {
		dir = aside
	}
	remove := func() error { return removeAll(dir) }
	if o.Bin == nil || dir != aside || !o.Bin.removals.TryGo(remove) {
		_ = remove()
	}
}
