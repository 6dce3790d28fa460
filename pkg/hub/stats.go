package hub

import (
	"context"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

// Nothing here counts finished work, whose amount has no bound, and of pending
// dispatches it reads only their index.
var selectStats = store.SQL(`SELECT * FROM
	(SELECT count(*) FILTER (WHERE expires_at > ?) AS online, count(*) FILTER (WHERE expires_at <= ?) AS stale FROM nodes) n,
	(SELECT pending, coalesce((SELECT created_at FROM dispatches WHERE seq = oldest), 0) FROM
		(SELECT count(*) AS pending, min(seq + 0) AS oldest FROM dispatches WHERE status = 'pending') q) p,
	(SELECT count(*) FROM dispatches WHERE status = 'claimed') c,
	(SELECT count(*), coalesce(min(created_at), 0) FROM deliveries WHERE status = 'pending') dp,
	(SELECT count(*) FROM deliveries WHERE status = 'claimed') dc,
	(SELECT count(*) FROM deliveries WHERE status = 'failed') df`)

// Stats returns the size and age of the queues.
func (c *Caller) Stats(ctx context.Context, _ agora.None) (agora.Stats, error) {
	if err := c.Allow(agora.ScopeAdmin, ""); err != nil {
		return agora.Stats{}, err
	}
	s := agora.Stats{Database: c.hub.db.Kind(), Now: c.hub.db.Now()}
	err := c.hub.db.Reader(ctx).Query(selectStats, store.Into(
		&s.NodesOnline, &s.NodesStale, &s.DispatchesPending, (*int64)(&s.OldestPendingAt), &s.DispatchesClaimed,
		&s.DeliveriesPending, (*int64)(&s.OldestDeliveryAt), &s.DeliveriesClaimed, &s.DeliveriesFailed,
	), int64(s.Now), int64(s.Now))
	return s, err
}
