package hub

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

// OwnedBy is a condition that keeps the rows that a caller may see. Its one
// parameter is the caller's [Viewpoint].
const OwnedBy = `? IN ('', owner)`

// everyone stands for all owners together.
const everyone = ""

// Viewpoint returns the owner of all the work that who may see, or "" for everyone.
func Viewpoint(who agora.Principal) string {
	if who.SeesAll() {
		return everyone
	}
	return who.Name
}

// maxCounted is how many pending dispatches an overview counts itself.
const maxCounted = 1000

var (
	selectCounts = store.SQL(fmt.Sprintf(`SELECT * FROM
		(SELECT count(*) AS seen, count(*) FILTER (WHERE %[1]s) AS own FROM (SELECT owner FROM dispatches WHERE status = 'pending' LIMIT %[2]d) o) p,
		(SELECT coalesce(max(pending), 0) FROM depths WHERE owner = ?) d,
		(SELECT count(*) FROM dispatches WHERE status = 'claimed' AND %[1]s) c,
		(SELECT count(*) FILTER (WHERE kind = 'question') AS questions, count(*) FILTER (WHERE kind = 'permission') AS permissions
			FROM asks WHERE status = 'open' AND %[1]s) a`, OwnedBy, maxCounted))
	countFailedDeliveries = store.SQL(`SELECT count(*) FROM deliveries WHERE status = 'failed'`)
	selectSeries          = store.SQL(selectSamples + ` WHERE owner = ? AND at >= ? ORDER BY at`)
)

// Overview returns the state of all that the caller may see. It reads no finished work.
func (c *Caller) Overview(ctx context.Context, p agora.OverviewParams) (agora.Overview, error) {
	if err := admit(c, agora.ScopeClient, "", p); err != nil {
		return agora.Overview{}, err
	}
	q, owner := c.hub.db.Reader(ctx), Viewpoint(c.who)
	o := agora.Overview{Now: c.hub.db.Now(), ServerURL: c.hub.url, StepMinutes: cmp.Or(p.StepMinutes, agora.MaxStepMinutes)}
	var counted, sampled int
	err := q.Query(selectCounts, store.Into(&counted, &o.Counts.Pending, &sampled, &o.Counts.Claimed, &o.Needs.Questions, &o.Needs.Permissions),
		owner, owner, owner, owner)
	if err != nil {
		return agora.Overview{}, err
	}
	if counted == maxCounted {
		o.Counts.Pending = max(o.Counts.Pending, sampled)
	}
	if c.who.IsAdmin() {
		err = q.Query(countFailedDeliveries, store.Into(&o.Needs.FailedDeliveries))
	}
	for _, hooks := range c.hub.hooks {
		if err == nil && hooks.Count != nil {
			err = hooks.Count(q, c.who, &o)
		}
	}
	err = cmp.Or(err, c.countFleet(q, &o.Fleet), readSeries(q, owner, sampled, &o))
	return o, err
}

func (c *Caller) countFleet(q store.Querier, f *agora.Fleet) error {
	return c.hub.eachNode(q, c.who, "", func(node agora.Node, _ int) error {
		if node.Presence != agora.Online {
			f.NodesStale++
			return nil
		}
		f.NodesOnline++
		f.Agents += len(node.Agents)
		f.Bots += len(node.Bots)
		f.Slots += node.Capacity.MaxConcurrent
		f.Busy += node.Capacity.Active
		return nil
	})
}

// readSeries fills o.Series from an owner's samples, after the last of which the queue has been depth deep.
func readSeries(q store.Querier, owner string, depth int, o *agora.Overview) error {
	step := time.Duration(o.StepMinutes) * time.Minute
	first := truncate(o.Now, step).Add(-(agora.SeriesPoints - 1) * step)
	points := make([]agora.Point, agora.SeriesPoints)
	for i := range points {
		points[i].At = first.Add(time.Duration(i) * step)
	}
	quietFrom := 0
	stayedAt := func(depth, until int) {
		for ; quietFrom < until; quietFrom++ {
			points[quietFrom].Pending = max(points[quietFrom].Pending, depth)
		}
	}
	err := q.Query(selectSeries, func(row store.Row) error {
		var s sample
		if err := s.scan(row); err != nil {
			return err
		}
		i := min(int(s.at.Sub(first)/step), len(points)-1) // another server's clock may be ahead
		stayedAt(s.pendingBefore, i)
		p := &points[i]
		p.Pending, p.Completed, p.Failed, p.Cancelled = max(p.Pending, s.pendingPeak), p.Completed+s.completed, p.Failed+s.failed, p.Cancelled+s.cancelled
		return nil
	}, owner, int64(first))
	stayedAt(depth, len(points))
	latest := &points[len(points)-1]
	latest.Pending = max(latest.Pending, o.Counts.Pending)
	o.Series = points
	return err
}

func truncate(t agora.Time, step time.Duration) agora.Time {
	return t - t%agora.Time(step.Milliseconds())
}
