package store

// secondCommitter takes independent writes off a busy committer. PostgreSQL works on
// each connection in one process, so two can use two cores, and one can wait for a
// trip while the other works.
type secondCommitter struct {
	queue writeQueue
	begin func() (transaction, error)
}

func (db *DB) startSecond() {
	if e, ok := db.engine.(*postgresEngine); ok {
		db.second = &secondCommitter{begin: e.second.begin}
		db.startCommitter(&db.second.queue)
	}
}

// SplitBatcher is a [Batcher] of which some items need not wait for the committer.
type SplitBatcher[T any] struct{ *Batcher[T] }

// NewSplitBatcher is [NewBatcher] for a run that also takes independent items.
func NewSplitBatcher[T any](db *DB, run func(*Tx, []T) error) SplitBatcher[T] {
	b := NewBatcher(db, run)
	b.stage.exclusive = true
	return SplitBatcher[T]{b}
}

// DoIndependent is Do for an item that takes no lock. While the committer is busy,
// the item may commit at the same time as those of an ordinary [Batcher], so run must
// guard what it shares with them. It never overlaps a [DB.Write] or another run of
// its own, and no [Standby] joins it.
func (b SplitBatcher[T]) DoIndependent(item T, cost Cost) error {
	second := b.db.second
	if second == nil || b.db.queue.isIdle() && second.queue.isIdle() {
		return b.Do(item, cost)
	}
	return second.queue.do(&b.stage, item, cost)
}
