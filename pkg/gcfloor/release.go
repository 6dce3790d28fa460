package gcfloor

import (
	"runtime/debug"
	"time"
)

const (
	// A burst is over once a whole lull passes with less than a trickle allocated.
	lull    = 500 * time.Millisecond
	trickle = 256 << 10
	// worthReleasing is the least spare memory that earns a collection of its own.
	worthReleasing = 16 << 20
)

// releaseAfterBursts returns a burst's memory to the system. By itself Go keeps
// the last garbage for two minutes, and the room for more for longer.
// An idle process does not collect, so this does not wake it.
func releaseAfterBursts(collected <-chan struct{}) {
	for range collected {
		awaitLull()
		held := sum("/memory/classes/heap/objects:bytes", "/memory/classes/heap/free:bytes")
		if held > sum("/gc/heap/live:bytes")+worthReleasing {
			debug.FreeOSMemory()
		}
	}
}

func awaitLull() {
	const allocated = "/gc/heap/allocs:bytes"
	for {
		before := sum(allocated)
		time.Sleep(lull)
		if sum(allocated)-before < trickle {
			return
		}
	}
}
