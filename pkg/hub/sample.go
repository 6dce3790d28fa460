package hub

import (
	"context"
	"sync"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

// Samples are counted from the dispatches' own rows, so a dispatch pays nothing
// for them, a crash loses none, and any server may take the same one again.

const (
	samplesKept = agora.SeriesPoints * agora.MaxStepMinutes * time.Minute
	// restPerSample keeps sampling to about a hundredth of the time, however long the queue.
	restPerSample = 100
	maxSampleRest = time.Minute
)

type sampler struct {
	changed *store.Watch

	mu      sync.Mutex
	mark    sampleMark // zero until it has been read
	current bool       // nothing has been heard of since the last sample
	dueAt   time.Time
}

type sampleKey struct {
	owner string
	at    agora.Time
}

// sample is a row of samples.
type sample struct {
	sampleKey
	pendingBefore, pendingPeak   int
	completed, failed, cancelled int
}

const selectSamples = `SELECT owner, at, pending_before, pending_peak, completed, failed, cancelled FROM samples`

func (s *sample) scan(row store.Row) error {
	return row.Scan(&s.owner, (*int64)(&s.at), &s.pendingBefore, &s.pendingPeak, &s.completed, &s.failed, &s.cancelled)
}

var (
	selectRecentSamples = store.SQL(selectSamples + ` WHERE at >= ?`)
	upsertSample        = store.SQL(`INSERT INTO samples (owner, at, pending_before, pending_peak, completed, failed, cancelled)
		VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (owner, at) DO UPDATE SET pending_peak = excluded.pending_peak,
		completed = excluded.completed, failed = excluded.failed, cancelled = excluded.cancelled`)
	deleteOldSamples = store.SQL(`DELETE FROM samples WHERE at < ?`)

	selectDepths = store.SQL(`SELECT owner, pending FROM depths`)
	upsertDepth  = store.SQL(`INSERT INTO depths (owner, pending) VALUES (?, ?) ON CONFLICT (owner) DO UPDATE SET pending = excluded.pending`)
	deleteDepth  = store.SQL(`DELETE FROM depths WHERE owner = ?`)

	selectMark = store.SQL(`SELECT dispatch_id, since FROM sampled`)
	upsertMark = store.SQL(`INSERT INTO sampled (id, dispatch_id, since) VALUES (1, ?, ?)
		ON CONFLICT (id) DO UPDATE SET dispatch_id = excluded.dispatch_id, since = excluded.since`)
)

// SampleIfDue is [Hub.Sample] for a loop: it rests for longer after a slow one.
func (h *Hub) SampleIfDue(ctx context.Context) error {
	h.sampler.mu.Lock()
	due := !time.Now().Before(h.sampler.dueAt)
	h.sampler.mu.Unlock()
	if !due {
		return nil
	}
	return h.Sample(ctx)
}

// Sample brings the series of [Caller.Overview] up to date. If no dispatch has
// changed it reads nothing, and if no figure has it writes nothing.
func (h *Hub) Sample(ctx context.Context) error {
	s := &h.sampler
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, written := s.changed.Take(); s.current && !written {
		return nil
	}
	s.current = false
	q, started := h.db.Reader(ctx), time.Now()
	if s.mark.since == 0 {
		if err := q.Query(selectMark, store.Into(&s.mark.dispatchID, (*int64)(&s.mark.since))); err != nil {
			return err
		}
	}
	c, err := takeCensus(ctx, q, s.mark, h.db.Now())
	if err != nil || ctx.Err() != nil {
		return err
	}
	const unnoticed = 20 * time.Millisecond
	s.dueAt = time.Now().Add(min((time.Since(started)-unnoticed)*restPerSample, maxSampleRest))
	samples, depths, err := c.news(q)
	if err == nil && len(samples)+len(depths) > 0 {
		err = h.db.Write(store.Cost{}, c.save)
	}
	if err == nil {
		s.mark, s.current = c.next, true
	}
	return err
}

// news returns the samples and the depths that differ from those stored.
func (c *census) news(q store.Querier) (samples []sample, depths map[string]int, err error) {
	stored, before := map[sampleKey]sample{}, map[string]int{}
	err = q.Query(selectRecentSamples, func(row store.Row) error {
		var s sample
		err := s.scan(row)
		stored[s.sampleKey] = s
		return err
	}, int64(c.since))
	if err != nil {
		return nil, nil, err
	}
	err = q.Query(selectDepths, func(row store.Row) error {
		var owner string
		var pending int
		err := row.Scan(&owner, &pending)
		before[owner] = pending
		return err
	})
	depths = map[string]int{}
	for _, either := range []map[string]int{before, c.pending} {
		for owner := range either {
			if c.pending[owner] != before[owner] {
				depths[owner] = c.pending[owner]
				c.sample(owner, c.minute).pendingPeak = c.pending[owner]
			}
		}
	}
	for key, counted := range c.samples {
		was, found := stored[key]
		s := was
		if !found {
			s = sample{sampleKey: key, pendingBefore: before[key.owner], pendingPeak: before[key.owner]}
		}
		// A count can fall only by a prune, or by being older than another server's.
		s.pendingPeak = max(s.pendingPeak, counted.pendingPeak)
		s.completed, s.failed, s.cancelled = max(s.completed, counted.completed), max(s.failed, counted.failed), max(s.cancelled, counted.cancelled)
		if s != was {
			samples = append(samples, s)
		}
	}
	return samples, depths, err
}

func (c *census) save(tx *store.Tx) error {
	tx.Lock("samples")
	samples, depths, err := c.news(tx)
	for _, s := range samples {
		tx.Exec(upsertSample, s.owner, int64(s.at), s.pendingBefore, s.pendingPeak, s.completed, s.failed, s.cancelled)
	}
	for owner, pending := range depths {
		if pending == 0 {
			tx.Exec(deleteDepth, owner)
		} else {
			tx.Exec(upsertDepth, owner, pending)
		}
	}
	tx.Exec(deleteOldSamples, int64(c.minute.Add(-samplesKept)))
	tx.Exec(upsertMark, c.next.dispatchID, int64(c.next.since))
	return err
}
