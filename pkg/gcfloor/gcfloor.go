// Package gcfloor gives a busy process with a small heap room between garbage
// collections. Go collects whenever the heap has doubled, and a server that
// holds a few megabytes would do so dozens of times a second. Once the work
// is over, the room goes back to the system.
package gcfloor

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// room is how much a busy process may allocate between collections, at least.
	room = 32 << 20
	// quiet is the gap between collections past which a process is not busy.
	quiet = time.Second

	// These two are the runtime's.
	defaultPercent = 100
	smallestHeap   = 4 << 20
)

// Keep holds the floor for the rest of the process's life, unless GOGC is set.
// An idle process and one with a large heap keep Go's default. Call it once,
// after start-up, whose collections are no sign of load.
func Keep() {
	if os.Getenv("GOGC") == "" {
		collected := make(chan struct{}, 1)
		go releaseAfterBursts(collected)
		afterNextCollection(time.Time{}, collected)
	}
}

func afterNextCollection(previous time.Time, collected chan<- struct{}) {
	// An object with a pointer shares its memory with no other, so it is freed at once.
	runtime.AddCleanup(new(*byte), func(previous time.Time) {
		debug.SetGCPercent(percent(retained(), time.Since(previous)))
		afterNextCollection(time.Now(), collected)
		select {
		case collected <- struct{}{}:
		default:
		}
	}, previous)
}

// percent returns GOGC for a process that last went gap without a collection.
func percent(retained uint64, gap time.Duration) int {
	if gap > quiet {
		return defaultPercent
	}
	return max(defaultPercent, int(100*room/max(retained, smallestHeap)))
}

// retained returns the size that GOGC is a percentage of.
func retained() uint64 {
	return sum("/gc/heap/live:bytes", "/gc/scan/stack:bytes", "/gc/scan/globals:bytes")
}

// sum adds up some of the runtime's metrics.
func sum(names ...string) (bytes uint64) {
	samples := make([]metrics.Sample, len(names))
	for i, name := range names {
		samples[i].Name = name
	}
	metrics.Read(samples)
	for _, s := range samples {
		bytes += s.Value.Uint64()
	}
	return bytes
}
