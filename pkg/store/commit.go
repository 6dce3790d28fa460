package store

import (
	"cmp"
	"errors"
	"runtime"
	"slices"
	"time"

	"github.com/agora/agora/pkg/agora"
)

// stage is one kind of write. A commit runs a stage over all of its waiting writes at once.
type stage struct {
	order int32
	run   func(*Tx, []*write) error
	// exclusive stages never run while the second committer does.
	exclusive bool
}

// Batcher is a kind of write that is cheaper in bulk: its function sees the
// items that are waiting together, so it can share statements between them.
type Batcher[T any] struct {
	db    *DB
	stage stage
}

// NewBatcher returns a Batcher whose items are handled by run. In a commit,
// batchers run in the order that they were made, after plain writes. One may run
// again in the same commit, for items that arrived meanwhile.
//
// An error from run fails the commit, so run records a refusal in the item and
// leaves the database alone. When a commit fails its writes are run again one
// by one, so run must start each item afresh and do nothing but SQL.
func NewBatcher[T any](db *DB, run func(*Tx, []T) error) *Batcher[T] {
	return &Batcher[T]{db, stage{order: db.stages.Add(1), run: func(tx *Tx, writes []*write) error {
		items := make([]T, len(writes))
		for i, w := range writes {
			items[i] = w.item.(T)
		}
		return run(tx, items)
	}}}
}

// Do handles item in the next commit, and returns when that is durable.
func (b *Batcher[T]) Do(item T, cost Cost) error { return b.db.queue.do(&b.stage, item, cost) }

// Write runs f in the next commit, and returns when that is durable. If f
// returns an error, nothing that it did is kept and its neighbours are not
// affected. Like a [Batcher]'s function, f may be run again.
func (db *DB) Write(cost Cost, f func(*Tx) error) error {
	w := plainWrite{run: f}
	return cmp.Or(db.queue.do(&plainStage, &w, cost), w.refusal)
}

type plainWrite struct {
	run     func(*Tx) error
	refusal error
}

var plainStage = stage{exclusive: true, run: func(tx *Tx, writes []*write) error {
	for _, w := range writes {
		plain := w.item.(*plainWrite)
		plain.refusal = tx.try(plain.run)
	}
	return nil
}}

func (db *DB) commitLoop(q *writeQueue) {
	for q.wait() {
		// Callers that are ready to run may have writes for this commit. With none, this costs nothing.
		runtime.Gosched()
		b := batch{second: q != &db.queue}
		started := time.Now()
		q.fill(&b)
		db.settle(&b)
		q.gather(&b, time.Since(started))
	}
}

// settle commits b and answers its writes.
func (db *DB) settle(b *batch) {
	if b.second || slices.ContainsFunc(b.writes, func(w *write) bool { return w.stage.exclusive }) {
		db.exclusive.Lock()
		defer db.exclusive.Unlock()
	}
	rolledBack, err := db.commit(b)
	// One write's fault must not fail its neighbours, and neither must a standby's.
	separately := rolledBack && (len(b.writes) > 1 || b.hadStandbys) && !agora.Retryable(err)
	for _, w := range b.writes {
		if separately {
			_, err = db.commit(&batch{writes: []*write{w}, sealed: true, second: b.second})
		}
		w.done <- err
	}
}

// stalledAfter is how long a commit may take before it counts as an outage.
var stalledAfter = 2 * time.Second

// commit runs b in one transaction. Only if rolledBack is it certain that a
// failure kept nothing.
func (db *DB) commit(b *batch) (rolledBack bool, err error) {
	const tries = 3
	defer func(started time.Time) {
		if time.Since(started) > stalledAfter {
			db.MarkDown() // no renewal could get through meanwhile
		}
	}(time.Now())
	for range tries {
		if rolledBack, err = db.tryCommit(b); !db.engine.deadlocked(err) {
			break
		}
	}
	if errors.Is(err, agora.ErrUnavailable) {
		db.writeFailed.Store(true)
	}
	return rolledBack, err
}

func (db *DB) tryCommit(b *batch) (rolledBack bool, err error) {
	begin := db.engine.begin
	if b.second {
		begin = db.second.begin
	}
	inner, err := begin()
	if err != nil {
		return false, db.explain(err)
	}
	tx := &Tx{engine: db.engine, inner: inner}
	var joined []*write
	defer func() {
		for _, w := range joined {
			w.done <- err
		}
	}()
	if err = db.runBatch(tx, b); err == nil && !b.second && !b.sealed {
		joined = db.standbys.take(tx.news)
		b.hadStandbys = b.hadStandbys || len(joined) > 0
		err = runStages(tx, joined)
	}
	if err != nil {
		inner.rollback()
		return true, db.explain(err)
	}
	tx.publishWritten()
	if inDoubt, err := inner.commit(tx.news); err != nil {
		inner.rollback()
		if inDoubt {
			db.watches.wakeAll()
		}
		return !inDoubt, db.explain(err)
	}
	for _, f := range tx.committed {
		f()
	}
	db.watches.publish(tx.news)
	return false, nil
}

// runBatch also runs the writes that arrive meanwhile, which saves them a commit of
// their own. Where other servers write too, none join, since a lock may have been taken.
func (db *DB) runBatch(tx *Tx, b *batch) (err error) {
	if db.engine.alone() {
		db.queue.fill(b)
	}
	for left := slices.Clone(b.writes); len(left) > 0; {
		tx.now = db.Now()
		if left, err = runFirstStage(tx, left); err != nil {
			return err
		}
		if db.engine.alone() {
			left = append(left, db.queue.fill(b)...)
		}
	}
	return nil
}

func runStages(tx *Tx, writes []*write) (err error) {
	for len(writes) > 0 && err == nil {
		writes, err = runFirstStage(tx, writes)
	}
	return err
}

// runFirstStage runs the writes of the earliest stage, and returns the others.
func runFirstStage(tx *Tx, writes []*write) (left []*write, err error) {
	slices.SortStableFunc(writes, func(a, b *write) int { return cmp.Compare(a.stage.order, b.stage.order) })
	n := 1
	for n < len(writes) && writes[n].stage == writes[0].stage {
		n++
	}
	return writes[n:], catchPanic(func() error { return writes[0].stage.run(tx, writes[:n]) })
}
