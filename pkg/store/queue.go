package store

import (
	"slices"
	"sync"

	"github.com/agora/agora/pkg/agora"
)

// Cost tells the committer how to schedule a write.
type Cost struct {
	// Bytes is roughly how much the write stores.
	Bytes int
	// Urgent writes keep leases and results alive. They never queue behind the
	// rest, and are never refused for load.
	Urgent bool
}

// Each lane's share of one commit. It bounds how long the next commit waits.
const (
	maxBatchWrites = 256
	maxBatchBytes  = 1 << 20
)

// What may wait in the bulk lane. More is refused at once.
const (
	maxQueuedWrites = 16384
	maxQueuedBytes  = 128 << 20
)

var errQueueFull error = agora.Errorf(agora.ErrUnavailable, "the store has more writes waiting than it can take; try again")

type write struct {
	stage *stage
	item  any
	bytes int
	done  chan error
}

// lane is a first-in, first-out line of writes.
type lane struct {
	writes []*write
	bytes  int
}

// take moves the lane's share of a commit, at least one write, onto batch.
func (l *lane) take(batch []*write) []*write {
	n, bytes := 0, 0
	for n < len(l.writes) && n < maxBatchWrites && bytes < maxBatchBytes {
		bytes += l.writes[n].bytes
		n++
	}
	batch = append(batch, l.writes[:n]...)
	l.writes, l.bytes = slices.Delete(l.writes, 0, n), l.bytes-bytes
	return batch
}

// writeQueue holds the writes that wait for the committer.
type writeQueue struct {
	mu           sync.Mutex
	ready        *sync.Cond
	urgent, bulk lane
	closed       bool
}

func (q *writeQueue) do(s *stage, item any, cost Cost) error {
	w := &write{stage: s, item: item, bytes: cost.Bytes, done: make(chan error, 1)}
	if err := q.add(w, cost.Urgent); err != nil {
		return err
	}
	q.ready.Signal()
	return <-w.done
}

func (q *writeQueue) add(w *write, urgent bool) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.closed {
		return ErrClosed
	}
	l := &q.bulk
	if urgent {
		l = &q.urgent
	} else if len(l.writes) >= maxQueuedWrites || l.bytes >= maxQueuedBytes {
		return errQueueFull
	}
	l.writes, l.bytes = append(l.writes, w), l.bytes+w.bytes
	return nil
}

// take waits for the next batch, which is whatever arrived during the last
// commit. It is empty once the queue is closed and drained.
func (q *writeQueue) take() []*write {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.urgent.writes)+len(q.bulk.writes) == 0 && !q.closed {
		q.ready.Wait()
	}
	return q.bulk.take(q.urgent.take(nil))
}

func (q *writeQueue) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	q.ready.Signal()
}
