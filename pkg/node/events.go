package node

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/runtime"
)

const (
	// reportDelay lets the events of an agent that is about to finish ride on its result.
	reportDelay = time.Millisecond
	// pagesInMemory is how many full pages wait in memory. The rest go to the
	// spool, and while that takes none, up to maxPagesInMemory stay.
	pagesInMemory    = 2
	maxPagesInMemory = 16
)

var errTooMuchOutput = runtime.Fail(agora.FailOutputLimit,
	fmt.Errorf("the agent was stopped because its output passed the limit of %d MiB", agora.MaxLogBytes>>20))

// eventQueue keeps an attempt's events until the store has them. One report is
// in flight at a time, and what arrives meanwhile makes the next, so batches
// grow with the store's latency and the agent never waits for it.
type eventQueue struct {
	// send returns when the store has the report, or never will.
	send  func(agora.Report) error
	stop  context.CancelCauseFunc
	tasks *sync.WaitGroup
	spool *spool

	mu sync.Mutex
	// What is not yet acknowledged is in pages and then in open, and never changes there.
	pages    []page
	inMemory int // how many of pages
	open     agora.Report
	openSize int // with lastText
	// Text is gathered into one more event for as long as no report has taken it.
	last     agora.Event
	lastText strings.Builder
	size     int // of all the attempt's events
	full     bool
	held     bool          // no more reports are sent
	cancel   func()        // not nil while reporting is under way or due
	moved    chan struct{} // if not nil, it is closed at the next acknowledgement
}

// add queues an event whose text is within [agora.MaxEventBytes].
func (q *eventQueue) add(e agora.Event) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !q.full && q.openSize > 0 && q.openSize+e.Size() > agora.MaxReportBytes {
		q.turnPage()
		q.spill()
	}
	isText := e.Type == agora.EventText
	joins := isText && q.lastText.Len() > 0 && q.lastText.Len()+len(e.Text) <= agora.MaxEventBytes &&
		e.Turn == q.last.Turn && e.Step == q.last.Step
	size := e.Size()
	if joins {
		size = len(e.Text)
	}
	q.size += size
	if q.full = q.full || q.size > agora.MaxLogBytes; q.full {
		q.stop(errTooMuchOutput)
		return
	}

	q.openSize += size
	if !joins {
		q.seal()
		q.last = e
	}
	if isText {
		extend(&q.lastText, e.Text)
	} else {
		q.open.Events = append(q.open.Events, e)
	}
	if q.cancel == nil && !q.held {
		q.cancel = after(q.tasks, reportDelay, q.report)
	}
}

func (q *eventQueue) seal() {
	if q.lastText.Len() > 0 {
		q.last.Text = q.lastText.String()
		q.open.Events = append(q.open.Events, q.last)
		q.lastText.Reset()
	}
}

// turnPage makes a page of the open events.
func (q *eventQueue) turnPage() {
	q.seal()
	q.pages = append(q.pages, page{Report: q.open})
	q.inMemory++
	q.open, q.openSize = agora.Report{Offset: q.open.Offset + int64(len(q.open.Events))}, 0
}

// spill moves the newest page to the spool, if memory holds enough.
func (q *eventQueue) spill() {
	if q.inMemory <= pagesInMemory {
		return
	}
	newest := &q.pages[len(q.pages)-1]
	switch written, err := q.spool.writePage(newest.Report); {
	case err == nil:
		*newest = written
		q.inMemory--
	case q.inMemory >= maxPagesInMemory && !q.held:
		q.full = true
		q.stop(runtime.Fail(agora.FailNodeError, fmt.Errorf("the agent was stopped because the store is behind and the node's spool takes no more output: %w", err)))
	}
}

// report sends pages until none is left.
func (q *eventQueue) report() {
	for p, ok := q.next(false); ok; p, ok = q.next(true) {
		batch, err := q.spool.readPage(p)
		if err != nil {
			q.discard(fmt.Errorf("the agent was stopped because its output cannot be read back from the node's spool: %w", err))
			return
		}
		switch err := q.send(batch); {
		case err == nil:
			continue
		case errors.Is(err, agora.ErrFenced):
			q.stop(errClaimLost)
		case refused(err):
			q.discard(fmt.Errorf("the agent was stopped because the store refused its output: %w", err))
		}
		return
	}
}

// next drops the first page if it was acknowledged, and returns the page to send.
func (q *eventQueue) next(acknowledged bool) (page, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.held { // the pages are the result's now
		return page{}, false
	}
	if acknowledged {
		if q.pages[0].File == "" {
			q.inMemory--
		}
		q.spool.removePages(q.pages[0])
		q.pages = slices.Delete(q.pages, 0, 1)
		if q.moved != nil {
			close(q.moved)
			q.moved = nil
		}
	}
	if len(q.pages) == 0 {
		if q.openSize == 0 {
			q.cancel = nil
			return page{}, false
		}
		q.turnPage()
	}
	return q.pages[0], true
}

// flush returns once the store has the events that were queued before, or ctx has ended.
func (q *eventQueue) flush(ctx context.Context) {
	q.mu.Lock()
	defer q.mu.Unlock()
	end := q.open.Offset + int64(len(q.open.Events))
	if q.lastText.Len() > 0 {
		end++
	}
	for ctx.Err() == nil && q.acknowledged() < end {
		if q.moved == nil {
			q.moved = make(chan struct{})
		}
		moved := q.moved
		q.mu.Unlock()
		select {
		case <-moved:
		case <-ctx.Done():
		}
		q.mu.Lock()
	}
}

func (q *eventQueue) acknowledged() int64 {
	if len(q.pages) > 0 {
		return q.pages[0].Offset
	}
	return q.open.Offset
}

// discard stops the agent and gives up on the events, so that they cannot spoil the result.
func (q *eventQueue) discard(reason error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.stop(runtime.Fail(agora.FailNodeError, reason))
	if q.held {
		return
	}
	q.spool.removePages(q.pages...)
	q.full, q.pages, q.open = true, nil, agora.Report{Offset: q.acknowledged()}
	q.lastText.Reset()
}

// hold keeps what is queued, and whatever follows, for close.
func (q *eventQueue) hold() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.held = true
	if q.cancel != nil {
		q.cancel()
	}
}

// close follows hold, and returns the events that are not acknowledged: pages up
// to the last one on disk, which the caller must remove, and then the rest. It does
// not wait for a report in flight: offsets make sending those twice harmless.
func (q *eventQueue) close() (earlier []page, rest agora.Report) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.seal()
	earlier, rest = q.pages, q.open
	for n := len(earlier) - 1; n >= 0 && earlier[n].File == ""; n-- {
		rest = agora.Report{Offset: earlier[n].Offset, Events: slices.Concat(earlier[n].Events, rest.Events)}
		earlier = earlier[:n]
	}
	return earlier, rest
}

// firstBatch returns as much of r as one request may carry, and at least one event if r has any.
func firstBatch(r agora.Report) agora.Report {
	size := 0
	for i := range r.Events {
		if size += r.Events[i].Size(); size > agora.MaxReportBytes && i > 0 {
			r.Events = r.Events[:i]
			break
		}
	}
	r.Events = slices.Clip(r.Events)
	return r
}

// skip returns r without its first n events.
func skip(r agora.Report, n int) agora.Report {
	return agora.Report{Offset: r.Offset + int64(n), Events: r.Events[n:]}
}

func reportSize(r agora.Report) int {
	size := 0
	for i := range r.Events {
		size += r.Events[i].Size()
	}
	return size
}

// report sends one batch, once.
func (n *Node) report(ctx context.Context, fence agora.Fence, r agora.Report) error {
	_, err := call(ctx, &n.link, uploadTime(reportSize(r)), n.store.DispatchReport, agora.DispatchReportParams{Fence: fence, Report: r})
	return err
}
