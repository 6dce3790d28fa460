package store

import (
	"errors"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/postgres"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(postgres.Tests{M: m}) }

var (
	insertName  = SQL(`INSERT INTO sessions (node_id, session_id, owner) VALUES ('n', ?, '')`)
	selectNames = SQL(`SELECT session_id FROM sessions ORDER BY session_id`)
)

func open(t *testing.T, path string) *DB {
	t.Helper()
	db, err := Open(t.Context(), path, nil)
	check.OK(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}

func openTemp(t *testing.T) *DB { return open(t, filepath.Join(t.TempDir(), "store.db")) }

func eachDB(t *testing.T, test func(*testing.T, *DB)) {
	t.Run("SQLite", func(t *testing.T) { test(t, openTemp(t)) })
	t.Run("PostgreSQL", func(t *testing.T) { test(t, open(t, postgres.Database(t))) })
}

func put(db *DB, name string) error {
	return db.Write(Cost{}, func(tx *Tx) error {
		tx.Exec(insertName, name)
		return nil
	})
}

func wantNames(t *testing.T, db *DB, want ...string) {
	t.Helper()
	var got []string
	if err := db.Reader(t.Context()).Query(selectNames, Append(&got)); err != nil || !slices.Equal(got, want) {
		t.Fatalf("stored %q, %v; want %q", got, err, want)
	}
}

// together queues the writes, in order, while the committer is busy, and returns their errors.
func together(db *DB, writes ...func() error) []error {
	var all sync.WaitGroup
	busy, release := make(chan struct{}), make(chan struct{})
	all.Go(func() {
		_ = db.Write(Cost{}, func(tx *Tx) error {
			tx.OnCommit(func() {
				close(busy)
				<-release
			})
			return nil
		})
	})
	<-busy
	errs := make([]error, len(writes))
	for i, write := range writes {
		all.Go(func() { errs[i] = write() })
		db.queue.mu.Lock()
		for len(db.queue.urgent.writes)+len(db.queue.bulk.writes) <= i {
			db.queue.ready.Wait()
		}
		db.queue.mu.Unlock()
	}
	close(release)
	all.Wait()
	return errs
}

func TestWaitingWritesShareACommit(t *testing.T) {
	db := openTemp(t)
	var batches [][]int
	batcher := NewBatcher(db, func(_ *Tx, items []int) error {
		batches = append(batches, items)
		return nil
	})
	do := func(item int, cost Cost) func() error { return func() error { return batcher.Do(item, cost) } }
	big := Cost{Bytes: maxBatchBytes}
	together(db, do(1, Cost{}), do(2, big), do(3, big), do(4, big), do(5, Cost{Urgent: true}))
	if want := [][]int{{5, 1, 2}, {3}, {4}}; !slices.EqualFunc(batches, want, slices.Equal) {
		t.Fatalf("batches = %v, want %v: urgent first, and bulk bounded in bytes", batches, want)
	}
}

func TestAWriteJoinsTheOpenCommitOnlyOnSQLite(t *testing.T) {
	eachDB(t, func(t *testing.T, db *DB) {
		var first, second *Tx
		late := make(chan error)
		err := db.Write(Cost{}, func(tx *Tx) error {
			first = tx
			db.queue.mu.Lock()
			defer db.queue.mu.Unlock()
			go func() { late <- db.Write(Cost{}, func(tx *Tx) error { second = tx; return nil }) }()
			db.queue.ready.Wait()
			return nil
		})
		if err = errors.Join(err, <-late); err != nil || (first == second) != (db.Kind() == "sqlite") {
			t.Fatalf("shared a commit: %t, %v", first == second, err)
		}
	})
}

func TestALoneWriteFollowsACrowd(t *testing.T) {
	db := openTemp(t)
	nothing := func() error { return db.Write(Cost{}, func(*Tx) error { return nil }) }
	check.OK(t, errors.Join(append(together(db, slices.Repeat([]func() error{nothing}, 2*crowd)...), put(db, "lone"))...))
	wantNames(t, db, "lone")
}

func TestAFullQueueShedsOnlyBulk(t *testing.T) {
	db := openTemp(t)
	nothing := func(*Tx) error { return nil }
	var shed error
	errs := together(db,
		func() error { return db.Write(Cost{Bytes: maxQueuedBytes}, nothing) },
		func() error {
			shed = put(db, "shed")
			return db.Write(Cost{Bytes: maxQueuedBytes, Urgent: true}, nothing)
		},
	)
	if err := errors.Join(append(errs, put(db, "later"))...); err != nil || !errors.Is(shed, agora.ErrUnavailable) {
		t.Fatalf("admitted writes: %v; the shed one: %v", err, shed)
	}
	wantNames(t, db, "later")
}

func TestAFailingWriteSparesItsNeighbours(t *testing.T) {
	eachDB(t, testAFailingWriteSparesItsNeighbours)
}

func testAFailingWriteSparesItsNeighbours(t *testing.T, db *DB) {
	var committed []string
	refusal := errors.New("refused")
	write := func(name string, then func(*Tx) error) func() error {
		return func() error {
			return db.Write(Cost{}, func(tx *Tx) error {
				tx.Exec(insertName, name)
				tx.OnCommit(func() { committed = append(committed, name) })
				return then(tx)
			})
		}
	}
	errs := together(db,
		write("a", func(*Tx) error { return nil }),
		write("refused", func(*Tx) error { return refusal }),
		write("a", func(*Tx) error { return nil }),
		write("panics", func(*Tx) error { panic("boom") }),
		write("z", func(*Tx) error { return nil }),
	)
	if errs[0] != nil || !errors.Is(errs[1], refusal) || errs[2] == nil || errs[3] == nil || errs[4] != nil {
		t.Fatalf("errors = %v", errs)
	}
	wantNames(t, db, "a", "z")
	if !slices.Equal(committed, []string{"a", "z"}) {
		t.Fatalf("announced %v, want only what was committed", committed)
	}
}

func TestAFailingStandbySparesTheWriteThatItJoined(t *testing.T) {
	eachDB(t, func(t *testing.T, db *DB) {
		fault := errors.New("a fault")
		standby := NewBatcher(db, func(*Tx, []int) error { return fault }).Standby("topic", 0)
		publish(t, db, "kept", "topic")
		check.Fails(t, standby.End(), fault)
		wantNames(t, db, "kept")
	})
}

func TestASlowWatchIsToldToReread(t *testing.T) {
	db := openTemp(t)
	watch := db.Watch("topic")
	defer watch.Close()
	for range 3 {
		check.OK(t, db.Write(Cost{}, func(tx *Tx) error { tx.Publish("topic", "news", maxWatchBytes/2); return nil }))
	}
	<-watch.Wake()
	if news, missed := watch.Take(); !missed || news != nil {
		t.Fatalf("Take() = %v, %v; want no news and missed", news, missed)
	}
}

func TestAClosedStoreIsUnavailable(t *testing.T) { eachDB(t, testAClosedStoreIsUnavailable) }

func testAClosedStoreIsUnavailable(t *testing.T, db *DB) {
	check.OK(t, db.Close())
	for _, err := range []error{put(db, "a"), db.Reader(t.Context()).Query(selectNames, Into())} {
		if !errors.Is(err, agora.ErrUnavailable) {
			t.Errorf("error = %v, want unavailable", err)
		}
	}
}

func TestAStalledCommitCountsAsAnOutage(t *testing.T) {
	defer func(usual time.Duration) { stalledAfter = usual }(stalledAfter)
	db := openTemp(t)
	for limit, down := range map[time.Duration]bool{time.Hour: false, 0: true} {
		stalledAfter = limit
		db.upSince.Store(1)
		if err := put(db, limit.String()); err != nil || (db.UpSince() > 1) != down {
			t.Errorf("with a limit of %s: up since %d, %v", limit, db.UpSince(), err)
		}
	}
}
