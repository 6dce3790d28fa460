package store

import "github.com/agora/agora/pkg/agora"

// transaction is an engine's side of a [Tx]. It may defer statements until
// sync, runs them in order, and runs none after the first failure.
type transaction interface {
	queue(s *Statement, scan ScanFunc, args []any)
	insert(s *Statement, seq *int64, args []any)
	lock(name string)
	sync() error
	// screen fails the transaction now if sending args would cost it its connection.
	screen(s *Statement, args []any)
	// resume forgets a failure, and runs s, which rolls back to a savepoint.
	resume(s *Statement) error
	// commit runs what is queued, and tells other servers about the topics in news.
	// A failure has kept nothing, unless it is inDoubt.
	commit(news []publication) (inDoubt bool, err error)
	rollback()
}

// Tx is a write's view of a group commit.
//
// Statements are queued and run in order, by the next Sync or Query at the
// latest, so that many can share one trip to the database. If one fails the
// whole transaction does, which is why queuing returns no error.
type Tx struct {
	engine    engine
	inner     transaction
	isolated  bool
	now       agora.Time
	committed []func()
	news      []publication
	written   tableSet
}

// Now returns the store's clock at a moment between the write's arrival and its start.
func (tx *Tx) Now() agora.Time { return tx.now }

// Exec queues a statement that returns no rows.
func (tx *Tx) Exec(s *Statement, args ...any) { tx.Fetch(s, nil, args...) }

// Fetch queues a query. Its scan may not run before the next Sync.
func (tx *Tx) Fetch(s *Statement, scan ScanFunc, args ...any) {
	if tx.isolated {
		tx.inner.screen(s, args)
		scan = guarded(scan)
	}
	tx.written |= s.writes
	tx.inner.queue(s, scan, args)
}

// Insert queues an INSERT into a table with a seq key. By the next Sync *seq is
// the new row's, or untouched if ON CONFLICT DO NOTHING skipped the row.
func (tx *Tx) Insert(s *Statement, seq *int64, args ...any) {
	if tx.isolated {
		tx.inner.screen(s, args)
	}
	tx.written |= s.writes
	tx.inner.insert(s, seq, args)
}

// Lock queues taking a named lock until the commit, for a rule that no row lock
// covers. It writes nothing.
func (tx *Tx) Lock(name string) { tx.inner.lock(name) }

// Sync runs what is queued and returns the transaction's first failure.
func (tx *Tx) Sync() error { return tx.inner.sync() }

// Query is Fetch followed by Sync.
func (tx *Tx) Query(s *Statement, scan ScanFunc, args ...any) error {
	tx.Fetch(s, scan, args...)
	return tx.Sync()
}

// OnCommit calls f on the committer once the write is durable. It must be quick.
func (tx *Tx) OnCommit(f func()) { tx.committed = append(tx.committed, f) }

// Publish wakes the topic's watches once the write is durable, and hands them
// news, which is about size bytes and must not change afterwards. Nil news only
// tells them to read again.
func (tx *Tx) Publish(topic string, news any, size int) {
	tx.news = append(tx.news, publication{topic, news, size})
}

var (
	savepoint         = SQL(`SAVEPOINT one_write`)
	releaseSavepoint  = SQL(`RELEASE one_write`)
	rollbackSavepoint = SQL(`ROLLBACK TO one_write`)
)

// try runs f, and if f returns an error, undoes what f did and returns that.
func (tx *Tx) try(f func(*Tx) error) error {
	committed, news := len(tx.committed), len(tx.news)
	tx.Exec(savepoint)
	err := f(tx)
	if err != nil {
		tx.Exec(rollbackSavepoint)
		tx.committed, tx.news = tx.committed[:committed], tx.news[:news]
	}
	tx.Exec(releaseSavepoint)
	return err
}
