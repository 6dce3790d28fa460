package store

import (
	"cmp"
	"errors"
	"fmt"
	"runtime/debug"
)

var (
	beginIsolated    = SQL(`SAVEPOINT isolated`)
	releaseIsolated  = SQL(`RELEASE isolated`)
	rollbackIsolated = SQL(`ROLLBACK TO isolated`)
)

// Isolate runs f so that no fault of its own can fail the transaction. If f returns
// an error, panics or breaks a statement, what it did is undone and that is the
// cause. Only an err means that the transaction is lost, as in an outage.
//
// It costs two trips to the database, which the savepoint of a [DB.Write] does not.
func (tx *Tx) Isolate(f func() error) (cause, err error) {
	committed, news := len(tx.committed), len(tx.news)
	tx.Exec(beginIsolated)
	if err := tx.Sync(); err != nil {
		return nil, err
	}
	defer func(was bool) { tx.isolated = was }(tx.isolated)
	tx.isolated = true
	cause = catchPanic(f)
	broken := tx.Sync()
	if _, own := errors.AsType[scanError](broken); broken != nil && !own && (tx.engine.unavailable(broken) != "" || tx.engine.deadlocked(broken)) {
		return nil, broken
	}
	if cause = cmp.Or(broken, cause); cause != nil {
		tx.committed, tx.news = tx.committed[:committed], tx.news[:news]
		if err := tx.inner.resume(rollbackIsolated); err != nil {
			return nil, err
		}
	}
	tx.Exec(releaseIsolated)
	return cause, nil
}

func catchPanic(f func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic in a write: %v\n%s", p, debug.Stack())
		}
	}()
	return f()
}

// guarded keeps a panic in scan from leaving the connection in the middle of a result.
func guarded(scan ScanFunc) ScanFunc {
	if scan == nil {
		return nil
	}
	return func(row Row) error {
		if err := catchPanic(func() error { return scan(row) }); err != nil {
			return scanError{err}
		}
		return nil
	}
}

// scanError is a [ScanFunc]'s own, though it may wrap what looks like an outage, such as io.EOF.
type scanError struct{ error }

func (e scanError) Unwrap() error { return e.error }
