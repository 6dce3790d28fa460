package store

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/postgres"
)

func mustExec(t *testing.T, url, script string) {
	t.Helper()
	check.OK(t, postgres.Exec(url, script))
}

func TestServersMigrateAtOnce(t *testing.T) {
	url := postgres.Database(t)
	var servers errgroup.Group
	for i := range 6 {
		servers.Go(func() error {
			db, err := Open(t.Context(), url, nil)
			if err != nil {
				return err
			}
			defer db.Close()
			return put(db, fmt.Sprint(i))
		})
	}
	check.OK(t, servers.Wait())
	wantNames(t, open(t, url), "0", "1", "2", "3", "4", "5")
}

func TestDatabasesThatAreRefusedStayUntouched(t *testing.T) {
	foreign, newer := postgres.Database(t), postgres.Database(t)
	mustExec(t, foreign, `CREATE TABLE customers (id int)`)
	open(t, newer).Close()
	mustExec(t, newer, `UPDATE agora_schema SET version = 999`)
	edited := postgres.Database(t)
	open(t, edited).Close()
	mustExec(t, edited, `ALTER TABLE agora_schema DROP checksums`)
	for url, want := range map[string]string{
		edited:  "with other tables (migration 1 differs)",
		foreign: "not an Agora store", newer: "newer Agora (format 999", foreign + "&bad=%zz": "must look like",
		strings.Replace(foreign, "/postgres?", "/missing?", 1): "does not exist",
	} {
		_, err := Open(t.Context(), strings.Replace(url, "agora@", "agora:hunter2@", 1)+"&password=hunter2", nil)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("Open = %v, want %q and no password", err, want)
		}
	}
	if err := postgres.Exec(foreign, `SELECT FROM agora_schema`); err == nil {
		t.Error("the foreign database was migrated")
	}
}

// awaitName waits, as a reader does, until db has a row of that name.
func awaitName(t *testing.T, db *DB, watch *Watch, name string) {
	t.Helper()
	for found := ""; found == ""; {
		select {
		case <-watch.Wake():
		case <-time.After(time.Minute):
			t.Fatal("never woken")
		}
		watch.Take()
		read := func() error {
			return db.Reader(t.Context()).Query(SQL(`SELECT session_id FROM sessions WHERE session_id = ?`), Into(&found), name)
		}
		err := read()
		if agora.Retryable(err) { // on a connection from before a crash
			err = read()
		}
		check.OK(t, err)
	}
}

func rereadAfter(t *testing.T, d time.Duration) {
	usual := rereadEvery
	rereadEvery = d
	t.Cleanup(func() { rereadEvery = usual })
}

func publish(t *testing.T, db *DB, name string, topics ...string) {
	t.Helper()
	if err := db.Write(Cost{}, func(tx *Tx) error {
		tx.Exec(insertName, name)
		for _, topic := range topics {
			tx.Publish(topic, "news", 1)
		}
		return nil
	}); err != nil {
		t.Fatal(err)
	}
}

func TestACommitWakesOtherServers(t *testing.T) {
	rereadAfter(t, time.Hour)
	url := postgres.Database(t)
	here, there := open(t, url), open(t, url)
	var topics []string // more than one payload holds
	for i := range 500 {
		topics = append(topics, fmt.Sprintf("dispatch-%036d", i))
	}
	first, last := there.Watch(topics[0]), there.Watch(topics[499])
	defer first.Close()
	defer last.Close()
	for _, name := range []string{"perhaps before it listens", "certainly after"} {
		publish(t, here, name, topics...)
		awaitName(t, there, first, name)
		awaitName(t, there, last, name)
	}
}

func TestALostNotificationOnlyDelays(t *testing.T) {
	rereadAfter(t, 50*time.Millisecond)
	url := postgres.Database(t)
	here, there := open(t, url), open(t, url)
	watch := there.Watch("topic")
	defer watch.Close()
	for _, name := range []string{"a", "b", "c"} {
		publish(t, here, name) // to no topic
		awaitName(t, there, watch, name)
	}
}

func TestADatabaseCrashOnlyDelays(t *testing.T) {
	rereadAfter(t, time.Hour)
	cluster, url := postgres.Own(t)
	here, there := open(t, url), open(t, url)
	watch := there.Watch("topic")
	defer watch.Close()
	publish(t, here, "before", "topic")
	awaitName(t, there, watch, "before")
	opened := here.UpSince()

	cluster.Crash()
	for _, err := range []error{put(here, "during"), here.Reader(t.Context()).Query(selectNames, Into()), here.Ready(t.Context())} {
		if !errors.Is(err, agora.ErrUnavailable) {
			t.Fatalf("during the outage: %v", err)
		}
	}
	check.OK(t, cluster.Start())
	publish(t, here, "after", "topic")
	awaitName(t, there, watch, "after")
	wantNames(t, there, "after", "before")
	if err := here.Ready(t.Context()); err != nil || here.UpSince() <= opened {
		t.Fatalf("Ready = %v; up since %d, opened at %d", err, here.UpSince(), opened)
	}
}

func lockMany(tx *Tx, n int) error {
	for i := range n {
		tx.Lock(fmt.Sprint("context:", i))
	}
	return tx.Sync()
}

func TestACommitMayTakeMoreLocksThanPostgreSQLHasRoomFor(t *testing.T) {
	url := postgres.Database(t)
	db, other := open(t, url), open(t, url+"&lock_timeout=20")
	takeLast := func() error {
		return other.Write(Cost{}, func(tx *Tx) error { tx.Lock("last"); tx.Exec(insertName, "other"); return nil })
	}
	check.OK(t, db.Write(Cost{}, func(tx *Tx) error {
		err := lockMany(tx, 30_000)
		tx.Lock("last")
		if err == nil && tx.Sync() == nil && takeLast() == nil {
			t.Error("another server took a lock that was held")
		}
		return err
	}))
	// The next commit keeps nobody out.
	check.OK(t, db.Write(Cost{}, func(tx *Tx) error { return errors.Join(lockMany(tx, 1), takeLast()) }))
}

func TestACommitWithManyLocksLosesAtMostOneDeadlock(t *testing.T) {
	url := postgres.Database(t)
	// The other server never looks for deadlocks, so this one would lose each.
	db, other := open(t, url+"&deadlock_timeout=20"), open(t, url+"&deadlock_timeout=600000")
	var rivals errgroup.Group
	tries := 0
	check.OK(t, db.Write(Cost{}, func(tx *Tx) error {
		tries++
		tx.Lock("holders")
		if err := tx.Sync(); err != nil {
			return err
		}
		rivals.Go(func() error {
			return other.Write(Cost{}, func(tx *Tx) error { tx.Lock("holders"); return tx.Sync() })
		})
		for waiting := false; !waiting; {
			if err := tx.Query(SQL(`SELECT EXISTS (SELECT 1 FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid)))`), Into(&waiting)); err != nil {
				return err
			}
		}
		return lockMany(tx, maxNamedLocks+1)
	}))
	check.OK(t, rivals.Wait())
	if tries != 2 {
		t.Errorf("it took %d tries, want 2", tries)
	}
}

func TestADeadlockIsRetried(t *testing.T) {
	url := postgres.Database(t) + "&deadlock_timeout=20"
	var bothHoldOne sync.WaitGroup
	bothHoldOne.Add(2)
	var writers errgroup.Group
	for _, order := range [][]string{{"a", "b"}, {"b", "a"}} {
		db, arrived := open(t, url), sync.OnceFunc(bothHoldOne.Done)
		writers.Go(func() error {
			return db.Write(Cost{}, func(tx *Tx) error {
				tx.Lock(order[0])
				if err := tx.Sync(); err != nil {
					return err
				}
				arrived()
				bothHoldOne.Wait()
				tx.Lock(order[1])
				tx.Exec(insertName, order[0])
				return nil
			})
		})
	}
	check.OK(t, writers.Wait())
	wantNames(t, open(t, url), "a", "b")
}

func TestTheClockIsTheDatabases(t *testing.T) {
	// With pg_catalog last in the path, a function of ours stands in for its clock.
	url := postgres.Database(t)
	mustExec(t, url, `CREATE FUNCTION clock_timestamp() RETURNS timestamptz RETURN pg_catalog.clock_timestamp() + interval '1000 hours'`)
	db := open(t, strings.Replace(url, "&sslmode", "%2Cpg_catalog&sslmode", 1))
	var inWrite agora.Time
	check.OK(t, db.Write(Cost{}, func(tx *Tx) error { inWrite = tx.Now(); return nil }))
	for _, now := range []agora.Time{db.Now(), inWrite} {
		if ahead := time.Until(now.Std()).Round(time.Hour); ahead != 1000*time.Hour {
			t.Errorf("the store's clock is %s ahead, want 1000h", ahead)
		}
	}
}

func TestCommitsAreSyncedWhateverTheDefault(t *testing.T) {
	var setting string
	err := open(t, postgres.Database(t)+"&synchronous_commit=off").Write(Cost{}, func(tx *Tx) error {
		return tx.Query(SQL(`SHOW synchronous_commit`), Into(&setting))
	})
	if err != nil || setting != "on" {
		t.Fatalf("synchronous_commit = %q, %v", setting, err)
	}
}

func TestAFrozenServerLosesItsLocks(t *testing.T) {
	defer func(usual time.Duration) { frozenAfter = usual }(frozenAfter)
	frozenAfter = 150 * time.Millisecond
	url := postgres.Database(t)
	frozen, other := open(t, url), open(t, url)
	stopped, thaw := make(chan struct{}), make(chan struct{})
	stop := sync.OnceFunc(func() { close(stopped); <-thaw })
	var write errgroup.Group
	write.Go(func() error {
		return frozen.Write(Cost{}, func(tx *Tx) error {
			tx.Lock("node")
			tx.Exec(insertName, "frozen")
			// It stops with more of a result on the way than a socket holds.
			return tx.Query(SQL(`SELECT repeat('x', 1000) FROM generate_series(1, 20000)`), func(Row) error { stop(); return nil })
		})
	})
	<-stopped
	err := other.Write(Cost{}, func(tx *Tx) error { tx.Lock("node"); tx.Exec(insertName, "other"); return nil })
	close(thaw)
	if thawed := write.Wait(); err != nil || !errors.Is(thawed, agora.ErrUnavailable) {
		t.Fatalf("the other server: %v; the frozen one: %v", err, thawed)
	}
	wantNames(t, other, "other")
}

func TestAReadOnlySessionIsReplaced(t *testing.T) {
	db := open(t, postgres.Database(t))
	check.OK(t, db.Write(Cost{}, func(tx *Tx) error { tx.Exec(SQL(`SET default_transaction_read_only = on`)); return nil }))
	if first, second := put(db, "a"), put(db, "b"); !errors.Is(first, agora.ErrUnavailable) || second != nil {
		t.Fatalf("the first write: %v; the second: %v", first, second)
	}
}

func TestAServerStopsWritingAfterANewerOneMigrates(t *testing.T) {
	url := postgres.Database(t)
	db := open(t, url)
	mustExec(t, url, `UPDATE agora_schema SET version = version + 1`)
	if write, ready := put(db, "a"), db.Ready(t.Context()); !errors.Is(write, errMigrated) || !errors.Is(ready, errMigrated) {
		t.Fatalf("write: %v; ready: %v", write, ready)
	}
}
