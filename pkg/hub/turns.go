package hub

import (
	"github.com/agora/agora/pkg/store"
)

// Of a context's unfinished dispatches, all but the oldest are marked as behind,
// which keeps them out of every claim's sight. The context's lock is held to add
// one and to end one, or the next turn could miss the end of the last.

// unfinishedIn takes a context's key.
const unfinishedIn = `context_key = ? AND context_key <> '' AND (status = 'pending' OR status = 'claimed')`

const (
	isBehind   = `CASE WHEN EXISTS (SELECT 1 FROM dispatches WHERE ` + unfinishedIn + `) THEN 1 ELSE 0 END`
	oldestTurn = `(SELECT seq FROM dispatches WHERE ` + unfinishedIn + ` ORDER BY context_key, seq LIMIT 1)`
)

var (
	selectIsBehind = store.SQL(`SELECT ` + isBehind)
	lockNextTurn   = store.SQL(selectDispatches + ` WHERE d.seq = ` + oldestTurn + ` AND d.behind = 1 FOR UPDATE OF d`)
	beginNextTurn  = store.SQL(`UPDATE dispatches SET behind = 0 WHERE seq = ` + oldestTurn + ` AND behind = 1`)
)

func lockContext(tx *store.Tx, key string) { tx.Lock("context:" + key) }

// nextTurn queues the dispatch that follows one which has ended.
func (h *Hub) nextTurn(tx *store.Tx, ended *record) {
	lockContext(tx, ended.contextKey)
	if ended.pool != "" {
		h.placeNextTurn(tx, ended.contextKey)
	}
	tx.Exec(beginNextTurn, ended.contextKey)
}

// placeNextTurn sends a pool's next turn to where the context's session is by now.
// An error from a query fails the commit, so none is returned.
func (h *Hub) placeNextTurn(tx *store.Tx, key string) {
	j, directory := newJob(), h.directory(tx, tx.Now())
	if tx.Query(lockNextTurn, j.scan, key) != nil || j.seq == 0 {
		return
	}
	if j.queue == anyNode && directory.pinToContext(j, h.contextCutoff(tx.Now())) == nil && j.queue != anyNode {
		j.saveAssignment(tx)
	}
	nodes, _ := directory.takers(j)
	for _, id := range nodes {
		tx.Publish(nodeTopic(id), nil, 0)
	}
}
