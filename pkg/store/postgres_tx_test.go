package store

import (
	"fmt"
	"io/fs"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/postgres"
)

func TestAFaultInTheLastTripKeepsNothingAndSparesNeighbours(t *testing.T) {
	db := open(t, postgres.Database(t))
	var want []string
	for i, fault := range []func(*Tx){
		func(tx *Tx) { tx.Exec(insertName, "faulty") },
		func(tx *Tx) { tx.Exec(insertName, make(chan int)) },
		func(tx *Tx) { tx.Fetch(selectNames, func(Row) error { return fs.ErrInvalid }) },
		func(tx *Tx) { tx.Fetch(selectNames, func(Row) error { panic("boom") }) },
	} {
		want = append(want, fmt.Sprint(i))
		errs := together(db, func() error { return put(db, want[i]) }, func() error {
			return db.Write(Cost{}, func(tx *Tx) error {
				tx.Exec(insertName, "faulty")
				err := tx.Sync()
				fault(tx)
				return err
			})
		})
		if errs[0] != nil || errs[1] == nil {
			t.Errorf("fault %d: the neighbour got %v, and the faulty write %v", i, errs[0], errs[1])
		}
		wantNames(t, db, want...)
	}
}

func TestAConnectionThatDiedBetweenCommitsFailsNoWrite(t *testing.T) {
	db := open(t, postgres.Database(t))
	e := db.engine.(*postgresEngine)
	check.OK(t, put(db, "a"))
	check.OK(t, db.Write(Cost{}, func(tx *Tx) error {
		tx.OnCommit(func() { e.writer.conn.PgConn().Conn().Close() })
		return nil
	}))
	check.OK(t, put(db, "b"))
	wantNames(t, db, "a", "b")
}

func TestAWriteWhoseCommitIsInDoubtIsNotRunAgain(t *testing.T) {
	db := open(t, postgres.Database(t))
	runs := 0
	errs := together(db, func() error { return put(db, "neighbour") }, func() error {
		return db.Write(Cost{}, func(tx *Tx) error {
			runs++
			err := tx.Sync()
			tx.Exec(SQL(`SELECT pg_terminate_backend(pg_backend_pid())`))
			return err
		})
	})
	for _, err := range errs {
		check.Fails(t, err, agora.ErrUnavailable)
	}
	check.Equal(t, "its runs", runs, 1)
	wantNames(t, db)
}
