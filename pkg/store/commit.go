package store

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/agora/agora/pkg/agora"
)

// stage is one kind of write. A commit runs each stage once, over all of its writes.
type stage struct {
	order int32
	run   func(*Tx, []*write) error
}

// Batcher is a kind of write that is cheaper in bulk: its function sees all the
// items of one commit together, so it can share statements between them.
type Batcher[T any] struct {
	db    *DB
	stage stage
}

// NewBatcher returns a Batcher whose items are handled by run. In a commit,
// batchers run in the order that they were made, after plain writes.
//
// An error from run fails the commit, so run records a refusal in the item and
// leaves the database alone. When a commit fails its writes are run again one
// by one, so run must start each item afresh and do nothing but SQL.
func NewBatcher[T any](db *DB, run func(*Tx, []T) error) *Batcher[T] {
	return &Batcher[T]{db, stage{db.stages.Add(1), func(tx *Tx, writes []*write) error {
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

var plainStage = stage{run: func(tx *Tx, writes []*write) error {
	for _, w := range writes {
		plain := w.item.(*plainWrite)
		plain.refusal = tx.Try(plain.run)
	}
	return nil
}}

func (db *DB) commitLoop() {
	for {
		batch := db.queue.take()
		if len(batch) == 0 {
			return
		}
		rolledBack, err := db.commit(batch)
		// One write's fault must not fail its neighbours.
		separately := rolledBack && len(batch) > 1 && !agora.Retryable(err)
		for i, w := range batch {
			if separately {
				_, err = db.commit(batch[i : i+1])
			}
			w.done <- err
		}
	}
}

// stalledAfter is how long a commit may take before it counts as an outage.
var stalledAfter = 2 * time.Second

// commit runs batch in one transaction. Only if rolledBack is it certain that a
// failure kept nothing.
func (db *DB) commit(batch []*write) (rolledBack bool, err error) {
	const tries = 3
	defer func(started time.Time) {
		if time.Since(started) > stalledAfter {
			db.MarkDown() // no renewal could get through meanwhile
		}
	}(time.Now())
	for range tries {
		if rolledBack, err = db.tryCommit(batch); !db.engine.deadlocked(err) {
			break
		}
	}
	if errors.Is(err, agora.ErrUnavailable) {
		db.writeFailed.Store(true)
	}
	return rolledBack, err
}

func (db *DB) tryCommit(batch []*write) (rolledBack bool, err error) {
	inner, err := db.engine.begin()
	if err != nil {
		return false, db.explain(err)
	}
	tx := &Tx{engine: db.engine, inner: inner, now: db.Now()}
	var joined []*write
	defer func() {
		for _, w := range joined {
			w.done <- err
		}
	}()
	if err = runStages(tx, batch); err == nil {
		joined = db.standbys.take(tx.news)
		err = cmp.Or(runStages(tx, joined), tx.Sync())
	}
	if err != nil {
		inner.rollback()
		return true, db.explain(err)
	}
	tx.publishWritten()
	if err := inner.commit(tx.news); err != nil {
		inner.rollback()
		db.watches.wakeAll() // it may have gone through
		return false, db.explain(err)
	}
	for _, f := range tx.committed {
		f()
	}
	db.watches.publish(tx.news)
	return false, nil
}

func runStages(tx *Tx, batch []*write) error {
	slices.SortStableFunc(batch, func(a, b *write) int { return cmp.Compare(a.stage.order, b.stage.order) })
	for len(batch) > 0 {
		n := 1
		for n < len(batch) && batch[n].stage == batch[0].stage {
			n++
		}
		if err := catchPanic(func() error { return batch[0].stage.run(tx, batch[:n]) }); err != nil {
			return err
		}
		batch = batch[n:]
	}
	return nil
}
