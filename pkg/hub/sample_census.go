package hub

import (
	"context"
	"math"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

// sampleMark says that the dispatches up to one ended before since, and have been
// counted. It holds an id, as SQLite may give the seq of a pruned dispatch to a new one.
type sampleMark struct {
	dispatchID string
	since      agora.Time
}

// census counts, for each owner, the dispatches that are pending, and those that
// ended in each minute from since on.
type census struct {
	since, minute agora.Time
	pending       map[string]int
	samples       map[sampleKey]*sample
	next          sampleMark
}

const (
	// censusStep is how many dispatches one query covers.
	censusStep = 10_000
	// commitSlack covers a commit that is dated before a census but ends after it.
	commitSlack = time.Minute
)

var (
	selectCensusRange = store.SQL(`SELECT coalesce(` + seqOfID + `, (SELECT min(seq) - 1 FROM dispatches), 0),
		coalesce((SELECT max(seq) FROM dispatches), 0)`)
	selectCensus = store.SQL(`SELECT owner, status, updated_at - updated_at % 60000, count(*), min(seq) FROM dispatches
		WHERE seq > ? AND seq <= ? AND ` + opaque(`status = 'pending' OR status = 'claimed' OR updated_at >= ?`) + ` GROUP BY 2, 3, 1`)
	// The time keeps the mark off a dispatch that the count missed, as it committed after a later seq.
	selectIDBefore = store.SQL(`SELECT id FROM dispatches WHERE seq < ? AND ` + opaque(`updated_at < ?`) + ` ORDER BY seq DESC LIMIT 1`)
)

// takeCensus reads the dispatches after the mark. It is incomplete if ctx has ended.
func takeCensus(ctx context.Context, q store.Querier, mark sampleMark, now agora.Time) (*census, error) {
	c := &census{minute: truncate(now, time.Minute), pending: map[string]int{}, samples: map[sampleKey]*sample{}}
	c.next.since = c.minute.Add(-commitSlack)
	c.since = max(min(mark.since, c.next.since), c.minute.Add(-samplesKept))
	var after, last int64
	if err := q.Query(selectCensusRange, store.Into(&after, &last), mark.dispatchID); err != nil {
		return nil, err
	}
	firstUnsettled := int64(math.MaxInt64)
	count := func(row store.Row) error {
		var owner, status string
		var minute, first int64
		var n int
		err := row.Scan(&owner, &status, &minute, &n, &first)
		if !agora.Status(status).Terminal() || agora.Time(minute) >= c.next.since {
			firstUnsettled = min(firstUnsettled, first)
		}
		c.add(owner, agora.Status(status), agora.Time(minute), n)
		c.add(everyone, agora.Status(status), agora.Time(minute), n)
		return err
	}
	for ; after < last && ctx.Err() == nil; after += censusStep {
		if err := q.Query(selectCensus, count, after, after+censusStep, int64(c.since)); err != nil {
			return nil, err
		}
	}
	return c, q.Query(selectIDBefore, store.Into(&c.next.dispatchID), min(firstUnsettled, last+1), int64(c.next.since))
}

func (c *census) add(owner string, status agora.Status, minute agora.Time, n int) {
	switch status {
	case agora.Pending:
		c.pending[owner] += n
	case agora.Completed:
		c.sample(owner, minute).completed += n
	case agora.Failed:
		c.sample(owner, minute).failed += n
	case agora.Cancelled:
		c.sample(owner, minute).cancelled += n
	case agora.Claimed:
	}
}

func (c *census) sample(owner string, minute agora.Time) *sample {
	key := sampleKey{owner, minute}
	if c.samples[key] == nil {
		c.samples[key] = &sample{sampleKey: key}
	}
	return c.samples[key]
}
