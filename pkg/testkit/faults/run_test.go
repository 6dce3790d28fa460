//go:build unix

package faults

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/proc"
)

var (
	long = flag.Bool("long", false, "make the fault run 5,000 dispatches and 112 crashes and pauses")
	seed = flag.Uint64("seed", 1, "seed of the fault run")
)

var (
	shortRun = size{jobs: 240, rounds: 1, crashesPerHalf: 3}
	longRun  = size{jobs: 5000, rounds: 7, crashesPerHalf: 7}
)

func TestFaultRun(t *testing.T) {
	t.Parallel()
	size := shortRun
	if *long {
		size = longRun
	}
	for _, database := range []string{"PostgreSQL", "SQLite"} {
		t.Run(database, func(t *testing.T) {
			t.Parallel()
			s := runStorm(t, "", database == "PostgreSQL", size, *seed)
			counts := s.tally()
			t.Logf("seed %d, %d dispatches:\n%s", *seed, len(s.byKey), table(counts))
			s.mustKeepPromises()
			for _, what := range slices.Concat(s.crashes, mustHappen) {
				if counts[what] == 0 {
					t.Errorf("the run proves less than it claims: it had no %q", what)
				}
			}
		})
	}
}

func TestFaultRunFailsWithoutTheFence(t *testing.T) {
	t.Parallel()
	unfenced := proc.BuildPatched(t, "agora-store", "pkg/hub/state.go",
		"return r.nodeID == f.NodeID && r.claimedBy == f.InstanceID && sameToken(r.token(), f.ClaimToken)",
		"return r.nodeID == f.NodeID")
	broken := map[string]int{}
	for _, v := range runStorm(t, unfenced, false, shortRun, *seed).check() {
		if broken[v.promise]++; broken[v.promise] == 1 {
			t.Log(v)
		}
	}
	t.Logf("violations:\n%s", table(broken))
	if broken[fenceHolds] == 0 {
		t.Errorf("the checker found no violation of %q", fenceHolds)
	}
}

// What the history shows to have happened.
const (
	staleRefused      = "stale write refused: "
	wokenRefused      = "stale write refused, from the node itself"
	endedAs           = "ended "
	logged            = "event "
	attemptsExhausted = "out of attempts"
)

// mustHappen is what a run has to show, beside its crashes, for its passing to mean anything.
var mustHappen = []string{
	pauseReplaced, pauseLapsed, dropRequest, dropAnswer, duplicate, delayedDuplicate, cutStream,
	createRetried, streamResumed,
	staleRefused + renew, staleRefused + report, staleRefused + complete, wokenRefused,
	endedAs + string(agora.Completed), endedAs + string(agora.Failed), endedAs + string(agora.Cancelled),
	logged + string(agora.EventRequeued), logged + string(agora.EventLateResult),
}

// tally counts what happened in a run that is over.
func (h *history) tally() map[string]int {
	counts := maps.Clone(h.counts)
	for _, tr := range h.byKey {
		for _, w := range tr.Writes {
			if counts["worker writes"]++; w.fenced() && tr.superseded(w) {
				if counts[staleRefused+w.Kind]++; !w.Copy {
					counts[wokenRefused]++
				}
			}
		}
		for _, d := range tr.Stored {
			if counts[endedAs+string(d.Status)]++; strings.Contains(string(d.Error), "was lost") {
				counts[attemptsExhausted]++
			}
		}
		for _, f := range tr.Log {
			counts[logged+string(f.Event.Type)]++
		}
		counts["frames read"] += len(slices.Concat(tr.streams()...))
	}
	return counts
}

func table(counts map[string]int) string {
	var text strings.Builder
	for _, what := range slices.Sorted(maps.Keys(counts)) {
		fmt.Fprintf(&text, "%7d  %s\n", counts[what], what)
	}
	return text.String()
}
