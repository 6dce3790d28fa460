package store

import (
	"errors"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/agora/agora/pkg/agora"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var (
	insertName  = SQL(`INSERT INTO sessions (node_id, session_id, owner) VALUES ('n', ?, '')`)
	selectNames = SQL(`SELECT session_id FROM sessions ORDER BY session_id`)
)

func open(t *testing.T, path string) *DB {
	t.Helper()
	db, err := Open(t.Context(), path, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}

func openTemp(t *testing.T) *DB { return open(t, filepath.Join(t.TempDir(), "store.db")) }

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
		_ = db.Write(Cost{}, func(*Tx) error {
			close(busy)
			<-release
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

func TestAFailingWriteSparesItsNeighbours(t *testing.T) {
	db := openTemp(t)
	watch := db.Watch("topic")
	defer watch.Close()
	refusal := errors.New("refused")
	write := func(name string, then func(*Tx) error) func() error {
		return func() error {
			return db.Write(Cost{}, func(tx *Tx) error {
				tx.Exec(insertName, name)
				tx.Publish("topic", name, 1)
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
	if news, missed := watch.Take(); missed || !slices.Equal(news, []any{"a", "z"}) {
		t.Fatalf("published %v (missed %v), want only what was committed", news, missed)
	}
}

func TestASlowWatchIsToldToReread(t *testing.T) {
	db := openTemp(t)
	watch := db.Watch("topic")
	defer watch.Close()
	for range 3 {
		if err := db.Write(Cost{}, func(tx *Tx) error { tx.Publish("topic", "news", maxWatchBytes/2); return nil }); err != nil {
			t.Fatal(err)
		}
	}
	<-watch.Wake()
	if news, missed := watch.Take(); !missed || news != nil {
		t.Fatalf("Take() = %v, %v; want no news and missed", news, missed)
	}
}

func TestAClosedStoreIsUnavailable(t *testing.T) {
	db := openTemp(t)
	if err := db.Close(); err != nil {
		t.Fatal(err)
	}
	for _, err := range []error{put(db, "a"), db.Reader(t.Context()).Query(selectNames, Into())} {
		if !errors.Is(err, agora.ErrUnavailable) {
			t.Errorf("error = %v, want unavailable", err)
		}
	}
}
