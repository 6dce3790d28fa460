package store

import (
	"errors"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/postgres"
)

func TestAnIndependentWritePassesABusyCommitter(t *testing.T) {
	db := open(t, postgres.Database(t))
	names := NewSplitBatcher(db, func(tx *Tx, names []string) error {
		for _, name := range names {
			tx.Exec(insertName, name)
		}
		return nil
	})
	busy, release, done := make(chan struct{}), make(chan struct{}), make(chan error)
	slow := NewBatcher(db, func(tx *Tx, _ []int) error {
		tx.Exec(insertName, "slow")
		err := tx.Sync()
		close(busy)
		<-release
		return err
	})
	go func() { done <- slow.Do(0, Cost{}) }()
	<-busy
	first, again := names.DoIndependent("quick", Cost{}), names.DoIndependent("quick", Cost{})
	var stored []string
	read := db.Reader(t.Context()).Query(selectNames, Append(&stored))
	close(release)
	check.OK(t, errors.Join(first, read, <-done))
	check.Equal(t, "stored meanwhile", stored, []string{"quick"})
	check.Equal(t, "the state of a duplicate", sqlState(again), "23505")
	wantNames(t, db, "quick", "slow")

	check.OK(t, db.Write(Cost{}, func(*Tx) error {
		if db.exclusive.TryLock() {
			db.exclusive.Unlock()
			return errors.New("the second committer could run during a plain write")
		}
		return nil
	}))
}

func TestBothCommittersShareOneBoundOnWaitingWrites(t *testing.T) {
	db := open(t, postgres.Database(t))
	nothing := func(*Tx) error { return nil }
	independent := NewSplitBatcher(db, func(*Tx, []int) error { return nil })
	shed := make(chan error, 1)
	errs := together(db,
		func() error { return db.Write(Cost{Bytes: maxQueuedBytes}, nothing) },
		func() error {
			shed <- db.second.queue.add(&write{stage: &independent.stage, item: 0, done: make(chan error, 1)}, false)
			return db.Write(Cost{Urgent: true}, nothing)
		},
	)
	check.Fails(t, <-shed, agora.ErrUnavailable)
	check.OK(t, errors.Join(append(errs, independent.DoIndependent(0, Cost{}))...))
}
