package store

// PostgreSQL keeps the locks of all sessions in one table, which by default has
// room for some thousands. So a commit with a named lock also shares one lock that
// stands for all names, and a commit that needs too many takes that one whole.
// Each statement stands by itself, since undoing a savepoint frees its locks.

// maxNamedLocks is more than a full commit of ordinary writes takes.
const maxNamedLocks = 1024

var (
	lockName = SQL(`SELECT pg_advisory_xact_lock_shared(hashtextextended(?, 0)), pg_advisory_xact_lock(hashtextextended(?, 0))`)
	lockAll  = SQL(`SELECT pg_advisory_xact_lock(hashtextextended(?, 0))`)
)

func (tx *postgresTx) lock(name string) {
	all := tx.engine.channel
	if len(tx.locked) == maxNamedLocks {
		tx.queue(lockAll, nil, []any{all})
		return
	}
	if tx.locked == nil {
		tx.locked = map[string]struct{}{}
	}
	tx.locked[name] = struct{}{}
	tx.queue(lockName, nil, []any{all, all + name})
}

// noteDeadlock follows a transaction's end. Taking all names half-way deadlocks with
// a server that waits for one of them, so the next try takes them before anything else.
func (tx *postgresTx) noteDeadlock() {
	tx.lockAllFirst = len(tx.locked) == maxNamedLocks && tx.engine.deadlocked(tx.failure)
}
