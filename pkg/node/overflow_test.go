package node_test

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

// update returns the ith of a stream that averages 400 bytes. No two texts are neighbours, so none are joined.
func update(i int) agora.Event {
	kind := [...]struct {
		agora.EventType
		size int
	}{{agora.EventThinking, 300}, {agora.EventText, 20}, {agora.EventToolCall, 180}, {agora.EventToolResult, 1100}}[i%4]
	return agora.Event{Type: kind.EventType, Text: strconv.Itoa(i) + strings.Repeat(" ", kind.size)}
}

func (a *act) flood(from, to int) {
	for i := from; i < to; i++ {
		a.Emit(update(i))
	}
}

// updatesLogged checks that a dispatch's log has the updates in order, and returns how many.
func (r *rig) updatesLogged(id string) (n int) {
	r.Helper()
	for events, err := range r.caller.DispatchFollow(r.Context(), agora.DispatchFollowParams{ID: id}) {
		check.OK(r, err)
		for _, e := range events {
			if e.Text == "" {
				continue
			}
			if want := update(n); e.Type != want.Type || e.Text != want.Text {
				r.Fatalf("update %d is %s %.20q", n, e.Type, e.Text)
			}
			n++
		}
	}
	return n
}

func (r *rig) pages() []string {
	paths, _ := filepath.Glob(filepath.Join(r.opts.StateDir, "spool", "*.events"))
	return paths
}

// It is not parallel, since it measures the heap.
func TestAFloodLosesNothingAndStaysOutOfMemory(t *testing.T) {
	const updates = 100_000
	r := newRig(t, testkit.StartStore(t))
	turns := make(chan struct{})
	r.link.report = func(ctx context.Context, p agora.DispatchReportParams) (agora.Reported, error) {
		select {
		case <-turns:
		case <-ctx.Done():
		}
		return r.link.Store.DispatchReport(ctx, p)
	}
	agent := newPuppet()
	r.start(agent)
	id := r.send("x")
	a := receive(r, agent)

	before, most := check.LiveHeap(), int64(0)
	for i := 0; i < updates; i += updates / 10 {
		if i == updates/2 {
			r.store.Stop()
		}
		a.flood(i, i+updates/10)
		most = max(most, check.LiveHeap()-before)
		if i < updates/2 {
			turns <- struct{}{} // the store takes one report for each four
		}
	}
	r.Logf("the heap grew by at most %.1f MiB, and %d pages are on disk", float64(most)/(1<<20), len(r.pages()))
	if most > 12<<20 {
		r.Errorf("the heap grew by %d MiB", most>>20)
	}
	r.store.Start()
	for range 5 { // some pages go while the agent runs, and the rest with its result
		turns <- struct{}{}
	}
	a.end <- nil
	close(turns)
	if logged := r.updatesLogged(id); logged != updates || r.get(id).Status != agora.Completed {
		r.Errorf("the log has %d updates, and the dispatch is %s", logged, r.get(id).Status)
	}
	check.Eventually(r, "the pages are gone", func() bool { return len(r.pages()) == 0 })
}

// outage starts a job, and stops the store.
func outage(t *testing.T, maxSpoolBytes int64) (*rig, *running, *act) {
	t.Parallel()
	r := newRig(t, testkit.StartStore(t))
	r.opts.MaxSpoolBytes = maxSpoolBytes
	agent := newPuppet()
	n := r.start(agent)
	r.create(agora.Request{Prompt: "x", MaxAttempts: 1})
	a := receive(r, agent)
	r.store.Stop()
	return r, n, a
}

func TestSpooledEventsGoWithTheirResultToTheNextProcess(t *testing.T) {
	const updates = 8000
	r, first, a := outage(t, 0)
	a.flood(0, updates)
	a.end <- nil
	r.spoolHolds(1)
	r.abort(first)
	if len(r.pages()) == 0 {
		r.Fatal("nothing overflowed")
	}
	check.OK(r, os.WriteFile(filepath.Join(r.opts.StateDir, "spool", "of-a-crashed-attempt.events"), nil, 0o600))

	r.store.Start()
	r.start(newPuppet())
	if logged := r.updatesLogged(a.DispatchID); logged != updates || r.get(a.DispatchID).Status != agora.Completed || len(r.pages()) > 0 {
		r.Errorf("the log has %d updates, the dispatch is %s, and the spool has %v", logged, r.get(a.DispatchID).Status, r.pages())
	}
}

func TestAStoppedAttemptLeavesNoPages(t *testing.T) {
	r, n, a := outage(t, 0)
	a.flood(0, 8000)
	during := r.pages()
	r.abort(n)
	if len(during) == 0 || len(r.pages()) > 0 {
		r.Errorf("the spool had %v, and has %v", during, r.pages())
	}
}

func TestAFullSpoolStopsTheAgentAndKeepsItsLog(t *testing.T) {
	r, _, a := outage(t, 3<<19)
	large := agora.Event{Type: agora.EventToolResult, Text: strings.Repeat("x", agora.MaxEventBytes)}
	emitted := 0
	for stopped := false; !stopped && emitted < 1000; emitted++ {
		a.Emit(large)
		select {
		case <-a.stopped:
			stopped = true
		default:
		}
	}
	if len(r.pages()) != 1 {
		r.Errorf("the spool has %v, want the one page that fits", r.pages())
	}
	r.store.Start()
	// All but the event that stopped it, between the first and the last of the store's.
	if d := r.failedFor(a.DispatchID, agora.FailNodeError, "spool takes no more"); d.LastEvent != int64(emitted-1+2) {
		r.Errorf("the log has %d events after %d were emitted", d.LastEvent, emitted)
	}
}
