package gcfloor

import (
	"runtime"
	"runtime/debug"
	"testing"
	"testing/synctest"
	"time"
)

var garbage []byte

func TestMemoryIsReleasedOnceABurstIsOver(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	runtime.GC()
	synctest.Test(t, func(t *testing.T) {
		collected := make(chan struct{})
		defer close(collected)
		go releaseAfterBursts(collected)
		before := sum("/gc/cycles/forced:gc-cycles")
		hasReleased := func(when string, want uint64) {
			t.Helper()
			if synctest.Wait(); sum("/gc/cycles/forced:gc-cycles")-before != want {
				t.Errorf("%s, memory was not released %d times", when, want)
			}
		}

		collected <- struct{}{}
		for range 8 {
			time.Sleep(lull / 3)
			garbage = make([]byte, worthReleasing/4)
		}
		garbage = nil
		hasReleased("in a burst", 0)
		time.Sleep(2 * lull)
		hasReleased("after it", 1)
		collected <- struct{}{}
		time.Sleep(2 * lull)
		hasReleased("with nothing to spare", 1)
	})
}
