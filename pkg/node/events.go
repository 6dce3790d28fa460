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
)

// reportDelay lets the events of an agent that is about to finish ride on its result.
const reportDelay = time.Millisecond

var errTooMuchOutput = fmt.Errorf("the agent was stopped because its output passed the limit of %d MiB", agora.MaxLogBytes>>20)

// eventQueue keeps an attempt's events until the store has them. One report is
// in flight at a time, and what arrives meanwhile makes the next, so batches
// grow with the store's latency and the agent never waits.
type eventQueue struct {
	// send returns when the store has the report, or never will.
	send  func(agora.Report) error
	stop  context.CancelCauseFunc
	tasks *sync.WaitGroup

	mu      sync.Mutex
	pending agora.Report // not yet acknowledged; an event in here never changes
	// Text is gathered into one more event for as long as no report has taken it.
	last     agora.Event
	lastText strings.Builder
	size     int // of all the attempt's events
	full     bool
	held     bool   // no more reports are sent
	cancel   func() // not nil while reporting is under way or due
}

// add queues an event whose text is within [agora.MaxEventBytes].
func (q *eventQueue) add(e agora.Event) {
	q.mu.Lock()
	defer q.mu.Unlock()
	isText := e.Type == agora.EventText
	joins := isText && q.lastText.Len() > 0 && q.lastText.Len()+len(e.Text) <= agora.MaxEventBytes &&
		e.Turn == q.last.Turn && e.Step == q.last.Step
	if joins {
		q.size += len(e.Text)
	} else {
		q.size += e.Size()
	}
	if q.full = q.full || q.size > agora.MaxLogBytes; q.full {
		q.stop(errTooMuchOutput)
		return
	}

	if !joins {
		q.seal()
		q.last = e
	}
	if isText {
		q.lastText.WriteString(e.Text)
	} else {
		q.pending.Events = append(q.pending.Events, e)
	}
	if q.cancel == nil && !q.held {
		q.cancel = after(q.tasks, reportDelay, q.report)
	}
}

func (q *eventQueue) seal() {
	if q.lastText.Len() > 0 {
		q.last.Text = q.lastText.String()
		q.pending.Events = append(q.pending.Events, q.last)
		q.lastText.Reset()
	}
}

// report sends batches until none is left.
func (q *eventQueue) report() {
	for batch := q.next(0); len(batch.Events) > 0; batch = q.next(len(batch.Events)) {
		err := q.send(batch)
		switch {
		case err == nil:
			continue
		case errors.Is(err, agora.ErrFenced):
			q.stop(errClaimLost)
		case refused(err):
			q.discard()
			q.stop(fmt.Errorf("the agent was stopped because the store refused its output: %w", err))
		}
		return
	}
}

// next drops the events that were acknowledged and returns the next batch.
func (q *eventQueue) next(acknowledged int) agora.Report {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.pending = skip(q.pending, acknowledged)
	q.seal()
	if q.held || len(q.pending.Events) == 0 {
		q.cancel = nil
		return agora.Report{}
	}
	return firstBatch(q.pending)
}

// discard gives up on the events, so that they cannot spoil the result.
func (q *eventQueue) discard() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.full, q.pending.Events = true, nil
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

// close follows hold, and returns the events that are not acknowledged. It does
// not wait for a report in flight: offsets make sending those twice harmless.
func (q *eventQueue) close() agora.Report {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.seal()
	return q.pending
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
