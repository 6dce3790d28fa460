package action

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/agora/agora/pkg/agora"
)

// RunState is a run, and how its unfinished members stand.
type RunState struct {
	agora.Run
	// Live is keyed by member id.
	Live map[string]LiveMember `json:"live,omitempty"`
	// Report takes the place of the members' results and of the synthesis's details
	// where those are too long for one result. It is a stretch of their text.
	Report string `json:"report,omitzero"`
}

// LiveMember is what a member's dispatch says that its run does not.
type LiveMember struct {
	// Doing is one safe line, which says why if the member waits.
	Doing string `json:"doing"`
	// Ask is its oldest open question or request for approval.
	Ask *agora.Ask `json:"ask,omitzero"`
}

func liveMember(d agora.Dispatch) LiveMember {
	switch {
	case d.Ask != nil && d.Ask.Kind == agora.AskQuestion:
		return LiveMember{"waiting for an answer", d.Ask}
	case d.Ask != nil:
		return LiveMember{"waiting for approval", d.Ask}
	case d.Status == agora.Claimed:
		return LiveMember{Doing: strings.TrimSuffix("running, "+currentProgress(d), ", ")}
	case d.Waiting == agora.WaitQueued:
		return LiveMember{Doing: "queued"}
	default:
		return LiveMember{Doing: state(d)}
	}
}

// Doing says in one safe line how m stands.
func (r RunState) Doing(m agora.Member) string { return cmp.Or(r.Live[m.ID].Doing, cell(m.Status)) }

// Summary says in one safe line what the unfinished members are doing.
func (r RunState) Summary() string {
	var busy []string
	for _, m := range r.Members {
		if !m.Status.Terminal() {
			busy = append(busy, strings.TrimPrefix(cell(m.RuntimeTargetRef), "dsh:")+" "+r.Doing(m))
		}
	}
	return strings.Join(append([]string{fmt.Sprintf("%d of %d ended", len(r.Members)-len(busy), len(r.Members))}, busy...), " | ")
}

// Asks returns the members' open asks, in the order of the members.
func (r RunState) Asks() (asks []*agora.Ask) {
	for _, m := range r.Members {
		if ask := r.Live[m.ID].Ask; ask != nil {
			asks = append(asks, ask)
		}
	}
	return asks
}

// with returns r as of a later reading of its run. It shares no map with r.
func (r RunState) with(run agora.Run) RunState {
	next := RunState{Run: run, Live: map[string]LiveMember{}}
	for _, m := range run.Members {
		if live, known := r.Live[m.ID]; known && !m.Status.Terminal() {
			next.Live[m.ID] = live
		}
	}
	return next
}

// readRunState reads the dispatch of each unfinished member. One that cannot be
// read is shown as its run has it.
func readRunState(ctx context.Context, store Store, run agora.Run) RunState {
	r := RunState{Run: run, Live: map[string]LiveMember{}}
	for _, m := range run.Members {
		if m.Status.Terminal() {
			continue
		}
		if d, err := store.DispatchGet(ctx, agora.DispatchGetParams{ID: m.DispatchID}); err == nil {
			r.Live[m.ID] = liveMember(d)
		}
	}
	return r
}

// WatchRun passes r to see, and again after each change to the run or to what a
// member does, until the run ends or see returns false. It outlasts outages,
// during which see also gets their error. It returns the last state, with the
// error of ctx or one that no retry can mend. Until it ends, the run is in brief.
func WatchRun(ctx context.Context, store Store, r RunState, see func(r RunState, outage error) bool) (RunState, error) {
	var readers sync.WaitGroup
	defer readers.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var outage error
	// Readers hand their news to this goroutine, which alone touches r and outage.
	news := make(chan func())
	send := func(apply func()) {
		select {
		case news <- apply:
		case <-ctx.Done():
		}
	}
	watched := map[string]bool{}
	for see(r, outage) && !r.Status.Terminal() {
		if id, version := r.ID, r.Version; !watched[id] {
			watched[id] = true
			readers.Go(func() {
				followRun(ctx, store, id, version, func(run agora.Run, err error) {
					send(func() {
						if outage = err; err == nil {
							r = r.with(run)
						}
					})
				})
			})
		}
		for _, m := range r.Members {
			if watched[m.ID] || m.Status.Terminal() {
				continue
			}
			watched[m.ID] = true
			readers.Go(func() {
				followMember(ctx, store, m.DispatchID, func(live LiveMember) {
					send(func() {
						latest := r.with(r.Run)
						latest.Live[m.ID] = live
						r = latest.with(r.Run)
					})
				})
			})
		}
		select {
		case apply := <-news:
			apply()
		case <-ctx.Done():
			return r, ctx.Err()
		}
		if outage != nil && !agora.Retryable(outage) {
			return r, cmp.Or(ctx.Err(), outage)
		}
	}
	return r, nil
}

// followRun tells each reading of a run after version, or its error, until ctx ends.
func followRun(ctx context.Context, store Store, id string, version int64, tell func(agora.Run, error)) {
	var backoff agora.Backoff
	for hold := agora.MaxWait; ; {
		run, err := store.RunGet(ctx, agora.RunGetParams{ID: id, AfterVersion: version, WaitMS: int(hold.Milliseconds()), Brief: true})
		if err == nil && run.Status.Terminal() {
			run, err = store.RunGet(ctx, agora.RunGetParams{ID: id})
		}
		if ctx.Err() != nil {
			return
		}
		tell(run, explainInterruption(err))
		if hold = agora.MaxWait; err != nil {
			hold = 0 // so that the end of the outage is seen at once
		}
		if run.Version > version {
			version, backoff = run.Version, agora.Backoff{}
		} else if backoff.Sleep(ctx) != nil {
			return
		}
	}
}

// pendingPoll is how often a member that has not started is asked why: no event says so.
const pendingPoll = 500 * time.Millisecond

// followMember tells what a dispatch does until it or ctx ends. Its end, and any
// failure to read it, are for the reader of the run to report.
func followMember(ctx context.Context, store Store, id string, tell func(LiveMember)) {
	for {
		d, err := store.DispatchGet(ctx, agora.DispatchGetParams{ID: id})
		if d.Status.Terminal() {
			return
		}
		if err == nil {
			tell(liveMember(d))
		}
		if d.Status == agora.Claimed && followActivity(ctx, store, d, nil, func(news string) { tell(LiveMember{news, d.Ask}) }) {
			continue
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pendingPoll):
		}
	}
}
