package store

import "time"

// The callers in a crowded commit mostly come straight back. If the first of them
// began the next commit, the rest would wait for that one and then for their own.
const (
	crowd     = 8
	maxGather = time.Millisecond
)

// gather follows a commit that took so long. After a crowded one it blocks until
// the expected writes are waiting, or for about half as long, up to maxGather.
func (q *writeQueue) gather(last *batch, took time.Duration) {
	if len(last.writes) < crowd {
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.urgent.awaited, q.bulk.awaited = q.expected(last)
	giveUp := func() { q.urgent.awaited, q.bulk.awaited = 0, 0 }
	defer giveUp()
	defer time.AfterFunc(min(took/2, maxGather), func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		giveUp()
		q.ready.Signal()
	}).Stop()
	for !q.gathered() && !q.closed {
		q.ready.Wait()
	}
}

// expected returns how many writes are worth waiting for in each lane.
func (q *writeQueue) expected(last *batch) (urgent, bulk int) {
	urgent, bulk = last.urgent.writes*3/4, last.bulk.writes*3/4
	switch {
	case last.urgent.writes < crowd:
	case q.joinable:
		bulk = 0 // slots wait for the next commit, and the rest can join while it runs
	default:
		// Those that missed the last commit count too, or a crowd once split would stay so.
		urgent = last.urgent.writes + len(q.urgent.writes)
	}
	return urgent, bulk
}

func (q *writeQueue) gathered() bool {
	return len(q.urgent.writes) >= q.urgent.awaited && len(q.bulk.writes) >= q.bulk.awaited
}
