package hub

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

// changePace is the least time from a cursor to the held answer that follows it.
const changePace = 200 * time.Millisecond

// Changes says what the caller should fetch again.
func (c *Caller) Changes(ctx context.Context, p agora.ChangesParams) (agora.Changes, error) {
	if err := admit(c, agora.ScopeClient, "", p); err != nil {
		return agora.Changes{}, err
	}
	log := c.hub.changeLog
	since, others := log.parseCursor(p.After)
	deadline := time.Now().Add(agora.Wait(p.WaitMS))
	if since > 0 {
		pause := min(since+changePace-log.clock(), changePace, time.Until(deadline))
		if err := c.holdFor(ctx, nil, nil, pause); err != nil {
			return agora.Changes{}, err
		}
	}
	tables, events := c.hub.db.Watch(store.AnyTable), c.hub.db.Watch(p.DispatchID)
	defer tables.Close()
	defer events.Close()
	for {
		topics, now := log.changedSince(since)
		changes := agora.Changes{Cursor: log.formatCursor(now, others), Topics: c.visibleTopics(topics)}
		if grown, err := c.logHasGrown(ctx, p); err != nil {
			return agora.Changes{}, err
		} else if grown {
			changes.Topics = append(changes.Topics, agora.TopicLog)
		}
		if len(changes.Topics) > 0 || !time.Now().Before(deadline) {
			return changes, nil
		}
		if err := c.holdFor(ctx, tables.Wake(), events.Wake(), time.Until(deadline)); err != nil {
			return agora.Changes{}, err
		}
	}
}

// holdFor is [Caller.holdEither] for at most d, whose end is no error.
func (c *Caller) holdFor(ctx context.Context, wake, other <-chan struct{}, d time.Duration) error {
	if err := c.holdEither(ctx, wake, other, time.After(d)); !errors.Is(err, errWaitOver) {
		return err
	}
	return nil
}

var clientTopics = []agora.Topic{agora.TopicAsks, agora.TopicDispatches, agora.TopicGovern, agora.TopicMerges, agora.TopicNodes, agora.TopicRuns, agora.TopicTasks}

// visibleTopics hides from a client's token even what kind of work others do.
func (c *Caller) visibleTopics(topics []agora.Topic) []agora.Topic {
	if !c.who.IsAdmin() {
		topics = slices.DeleteFunc(topics, func(t agora.Topic) bool { return !slices.Contains(clientTopics, t) })
	}
	if !c.who.SeesAll() && len(topics) > 0 {
		return slices.Clone(clientTopics)
	}
	return topics
}

var selectLogEnd = store.SQL(`SELECT owner, last_event FROM dispatches WHERE id = ?`)

func (c *Caller) logHasGrown(ctx context.Context, p agora.ChangesParams) (bool, error) {
	if p.DispatchID == "" {
		return false, nil
	}
	var owner string
	var last int64
	err := c.hub.db.Reader(ctx).Query(selectLogEnd, store.Into(&owner, &last), p.DispatchID)
	return last > p.Event && c.who.Owns(owner), err
}

var selectLapses = store.SQL(`SELECT EXISTS (SELECT 1 FROM nodes WHERE expires_at > ? AND expires_at <= ?),
	EXISTS (SELECT 1 FROM credentials WHERE expires_at > ? AND expires_at <= ?)`)

// sweepLapses tells the change log of the nodes and credentials that time alone has ended.
func (h *Hub) sweepLapses(ctx context.Context) error {
	log, now := h.changeLog, h.db.Now()
	if log.wasRead() {
		var node, credential bool
		from, to := int64(min(log.lapsesSeenAt, now)), int64(max(log.lapsesSeenAt, now))
		if err := h.db.Reader(ctx).Query(selectLapses, store.Into(&node, &credential), from, to, from, to); err != nil {
			return err
		}
		if node {
			h.db.Touch("nodes")
		}
		if credential {
			h.db.Touch("credentials")
		}
	}
	log.lapsesSeenAt = now
	return nil
}
