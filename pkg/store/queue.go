package store

import (
	"slices"
	"sync"
	"time"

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
	// awaited is how many writes the committer wants here before it is woken.
	awaited int
}

// share is how much of a commit one lane has used.
type share struct{ writes, bytes int }

// take moves writes onto taken until the lane has used its share.
func (l *lane) take(taken []*write, used *share) []*write {
	n := 0
	for ; n < len(l.writes) && used.writes < maxBatchWrites && used.bytes < maxBatchBytes; n++ {
		used.writes++
		used.bytes += l.writes[n].bytes
		l.bytes -= l.writes[n].bytes
	}
	taken = append(taken, l.writes[:n]...)
	l.writes = slices.Delete(l.writes, 0, n)
	return taken
}

// batch is the writes of one commit.
type batch struct {
	writes       []*write
	urgent, bulk share
	sealed       bool // no more may join
	second       bool // the second committer has it
}

// writeQueue holds the writes that wait for the committer.
type writeQueue struct {
	mu           sync.Mutex
	ready        *sync.Cond
	urgent, bulk lane
	dearCommits  bool // each takes several trips, and no write can join one
	idle         bool // its committer waits for a first write
	closed       bool
}

func (q *writeQueue) do(s *stage, item any, cost Cost) error {
	w := &write{stage: s, item: item, bytes: cost.Bytes, done: make(chan error, 1)}
	if err := q.add(w, cost.Urgent); err != nil {
		return err
	}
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
	if q.gathered() {
		q.ready.Signal()
	}
	return nil
}

func (q *writeQueue) gathered() bool {
	return len(q.urgent.writes) >= q.urgent.awaited && len(q.bulk.writes) >= q.bulk.awaited
}

// wait blocks until there is a write. It returns false once the queue is closed and drained.
func (q *writeQueue) wait() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.urgent.writes)+len(q.bulk.writes) == 0 {
		if q.closed {
			return false
		}
		q.idle = true
		q.ready.Wait()
	}
	q.idle = false
	return true
}

func (q *writeQueue) isIdle() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.idle
}

// gather blocks until each lane has most of the writes that it had in last, or for about limit.
func (q *writeQueue) gather(last *batch, limit time.Duration) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.urgent.awaited, q.bulk.awaited = last.urgent.writes*3/4, last.bulk.writes*3/4
	if q.dearCommits && last.urgent.writes >= crowd {
		// Those that missed the last commit count too, or a crowd once split would stay so.
		q.urgent.awaited = last.urgent.writes + len(q.urgent.writes)
	}
	giveUp := func() { q.urgent.awaited, q.bulk.awaited = 0, 0 }
	defer giveUp()
	defer time.AfterFunc(limit, func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		giveUp()
		q.ready.Signal()
	}).Stop()
	for !q.gathered() && !q.closed {
		q.ready.Wait()
	}
}

// fill moves into b the waiting writes that it has room for, and returns them.
func (q *writeQueue) fill(b *batch) []*write {
	if b.sealed {
		return nil
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	had := len(b.writes)
	b.writes = q.bulk.take(q.urgent.take(b.writes, &b.urgent), &b.bulk)
	return b.writes[had:]
}

func (q *writeQueue) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	q.ready.Signal()
}
