package hub

import (
	"sync"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

// backlogs bounds each owner's pending dispatches without counting them for
// every new one. It adds what it admits to the last count, and counts again only
// when that sum reaches the limit.
type backlogs struct {
	limit   int
	mu      sync.Mutex // a hook may create work while independent creations commit
	byOwner map[string]*backlog
}

type backlog struct {
	atMost   int
	fullTill agora.Time // no sooner is it counted again
}

var countPending = store.SQL(`SELECT count(*) FROM dispatches WHERE status = 'pending' AND owner || '' = ?`)

// admit makes room for one more dispatch of owner's.
func (b *backlogs) admit(tx *store.Tx, owner string) error {
	if b.limit == 0 {
		return nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	own := b.byOwner[owner]
	if own == nil {
		own = &backlog{atMost: b.limit}
		b.byOwner[owner] = own
	}
	if own.atMost >= b.limit && tx.Now() >= own.fullTill {
		var pending int
		b.mu.Unlock() // the query may wait for the other commit
		err := tx.Query(countPending, store.Into(&pending), owner)
		b.mu.Lock()
		if err != nil {
			return err
		}
		own.atMost = pending
		// Near the limit, counting is as slow as it gets and would be due again at once.
		if own.fullTill = 0; own.atMost > b.limit-b.limit/10 {
			own.fullTill = tx.Now().Add(time.Second)
		}
	}
	if own.atMost >= b.limit {
		return agora.Errorf(agora.ErrOverloaded,
			"%s has %d dispatches waiting, which is the server's --max-pending; wait for some to run, or cancel some", owner, b.limit)
	}
	own.atMost++
	return nil
}
