package hub

import (
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

// running has the committed rows of claimed dispatches, by id, so that their events
// and results need no read. It is nil where other servers write too. Only the
// committer uses it.
type running map[string]*record

// recall fills r and reports whether it could.
func (known running) recall(id string, r *record) bool {
	saved := known[id]
	if saved != nil {
		*r = *saved
	}
	return saved != nil
}

// note follows a save of r. It forgets at once and learns only from the commit,
// so a rollback leaves nothing stale.
func (known running) note(tx *store.Tx, r *record) {
	if known == nil {
		return
	}
	delete(known, r.id)
	tx.OnCommit(func() {
		// A pool's row also changes without a save, and a holder's needs its lock first.
		if r.status != agora.Claimed || r.pool != "" || r.isHeld() {
			delete(known, r.id)
			return
		}
		row := *r
		row.unstored = unstored{}
		known[r.id] = &row
	})
}
