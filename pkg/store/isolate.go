package store

import (
	"cmp"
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
// It costs two trips to the database, which [Tx.Try] does not.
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
	if broken != nil && (tx.engine.unavailable(broken) != "" || tx.engine.deadlocked(broken)) {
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
	return func(row Row) error { return catchPanic(func() error { return scan(row) }) }
}
