package hub

import (
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/agora/agora/pkg/store"
	"github.com/agora/agora/pkg/testkit/check"
)

func TestSleepCountsAsAnOutage(t *testing.T) {
	var skew atomic.Int64
	db, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "store.db"), &store.Options{Skew: func() time.Duration { return time.Duration(skew.Load()) }})
	check.OK(t, err)
	defer db.Close()
	h := New(db, Options{})
	for _, c := range []struct {
		gap  time.Duration
		down bool
	}{{time.Second, false}, {time.Hour, true}} {
		before := db.UpSince()
		skew.Add(int64(c.gap))
		h.lastSweep = time.Now().Add(-c.gap)
		if _, err := h.Sweep(t.Context()); err != nil || (db.UpSince() > before) != c.down {
			t.Errorf("after a gap of %s: up since %d, and before %d; %v", c.gap, db.UpSince(), before, err)
		}
	}
}
