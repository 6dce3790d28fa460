package store

import (
	"slices"
	"sync"
	"sync/atomic"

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

// What may wait in the bulk lanes of all committers together. More is refused at once.
const (
	maxQueuedWrites = 16384
	maxQueuedBytes  = 128 << 20
)

var errQueueFull error = agora.Errorf(agora.ErrUnavailable, "the store has more writes waiting than it can take; try again")

// backlog is what waits in those lanes.
type backlog struct{ writes, bytes atomic.Int64 }

func (b *backlog) full() bool {
	return b.writes.Load() >= maxQueuedWrites || b.bytes.Load() >= maxQueuedBytes
}

func (b *backlog) add(writes, bytes int) {
	b.writes.Add(int64(writes))
	b.bytes.Add(int64(bytes))
}

type write struct {
	stage *stage
	item  any
	bytes int
	done  chan error
}

// lane is a first-in, first-out line of writes.
type lane struct {
	writes []*write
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
	hadStandbys  bool // that joined one of its tries
}

// writeQueue holds the writes that wait for the committer.
type writeQueue struct {
	mu           sync.Mutex
	ready        *sync.Cond
	urgent, bulk lane
	backlog      *backlog
	joinable     bool // a write can join a commit that is running
	idle         bool // its committer waits for a first write
	closed       bool
}

// startCommitter makes q ready for use, and commits its writes until it is closed.
func (db *DB) startCommitter(q *writeQueue) {
	q.ready, q.backlog, q.joinable = sync.NewCond(&q.mu), &db.backlog, db.Alone()
	db.committer.Go(func() { db.commitLoop(q) })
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
	switch {
	case urgent:
		q.urgent.writes = append(q.urgent.writes, w)
	case q.backlog.full():
		return errQueueFull
	default:
		q.bulk.writes = append(q.bulk.writes, w)
		q.backlog.add(1, w.bytes)
	}
	if q.gathered() {
		q.ready.Signal()
	}
	return nil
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

// fill moves into b the waiting writes that it has room for, and returns them.
func (q *writeQueue) fill(b *batch) []*write {
	if b.sealed {
		return nil
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	had, used := len(b.writes), b.bulk
	b.writes = q.bulk.take(q.urgent.take(b.writes, &b.urgent), &b.bulk)
	q.backlog.add(used.writes-b.bulk.writes, used.bytes-b.bulk.bytes)
	return b.writes[had:]
}

func (q *writeQueue) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	q.ready.Signal()
}
