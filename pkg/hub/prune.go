package hub

import (
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

// Pruning goes in small commits, so that live work never waits long for one.
const (
	pruneStepRows  = 200
	pruneStepBytes = 4 << 20
	pruneCallTime  = 3 * time.Second
)

var (
	// The walk is in order of creation, so it needs no index of its own and stops
	// at the first dispatch that is too young.
	selectPrunable = store.SQL(`SELECT d.seq, d.id, d.task_id, d.holder, d.created_at, d.last_event, d.reported_bytes + coalesce(length(d.outcome), 0),
		d.status <> 'pending' AND d.status <> 'claimed' AND d.updated_at < ? AND NOT EXISTS (` + liveDelivery + `)
		AND NOT EXISTS (` + duePush + `)
		FROM dispatches d WHERE d.seq > ? ORDER BY d.seq LIMIT ?`)
	// The locks keep out a late result, a new push, and the retry of a dead letter.
	lockPrunable        = store.SQL(`SELECT d.seq FROM dispatches d WHERE d.id = ? FOR UPDATE`)
	selectHasDuePush    = store.SQL(`SELECT EXISTS (` + duePush + `) FROM dispatches d WHERE d.id = ?`)
	deleteItsPushes     = store.SQL(`DELETE FROM pushes WHERE dispatch_id = ?`)
	lockItsDelivery     = store.SQL(`SELECT status FROM deliveries WHERE dispatch_id = ? FOR UPDATE`)
	deleteItsDelivery   = store.SQL(`DELETE FROM deliveries WHERE dispatch_id = ?`)
	deleteDispatchParts = []*store.Statement{
		store.SQL(`DELETE FROM events WHERE dispatch = ?`),
		store.SQL(`DELETE FROM asks WHERE dispatch = ?`),
		store.SQL(`DELETE FROM replies WHERE dispatch = ?`),
		store.SQL(`DELETE FROM progress WHERE dispatch = ?`),
		store.SQL(`DELETE FROM requests WHERE dispatch = ?`),
		store.SQL(`DELETE FROM dispatches WHERE seq = ?`),
	}
)

const liveDelivery = `SELECT 1 FROM deliveries v WHERE v.dispatch_id = d.id AND (v.status = 'pending' OR v.status = 'claimed')`

const duePush = `SELECT 1 FROM pushes p WHERE p.dispatch_id = d.id AND p.status = 'due'`

type prunable struct {
	id      string
	events  int64
	holders []Holder
}

// Prune deletes finished history, for a few seconds at most.
func (c *Caller) Prune(ctx context.Context, p agora.PruneParams) (agora.Pruned, error) {
	if err := admit(c, agora.ScopeAdmin, "", p); err != nil {
		return agora.Pruned{}, err
	}
	after, err := NumericCursor(agora.Page{Cursor: p.Cursor}, 0)
	if err != nil {
		return agora.Pruned{}, err
	}
	cutoff := c.hub.db.Now().Add(-time.Duration(p.OlderThanSeconds) * time.Second)
	if !p.DryRun {
		if err := c.hub.db.Write(store.Cost{}, func(tx *store.Tx) error {
			c.Audit(tx, "history.prune", "", map[string]any{"ended_before": cutoff})
			return nil
		}); err != nil {
			return agora.Pruned{}, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, pruneCallTime)
	defer cancel()
	return c.hub.prune(ctx, cutoff, after, p.DryRun)
}

// ApplyRetention prunes the work that ended longer ago than keep, until none is
// left or ctx ends, and returns how many dispatches that was. Zero keeps everything.
func (h *Hub) ApplyRetention(ctx context.Context, keep time.Duration) (int64, error) {
	if keep <= 0 {
		return 0, nil
	}
	total, err := h.prune(ctx, h.db.Now().Add(-keep), 0, false)
	return total.Dispatches, err
}

// prune takes steps until it is done or ctx ends, and at least one.
func (h *Hub) prune(ctx context.Context, cutoff agora.Time, after int64, dryRun bool) (total agora.Pruned, err error) {
	for more := true; more; more = ctx.Err() == nil {
		var batch []prunable
		batch, after, err = findPrunable(h.db.Reader(ctx), h.db.Now(), cutoff, after)
		if err == nil {
			batch, err = h.withoutKept(h.db.Reader(ctx), batch, cutoff)
		}
		if err == nil && !dryRun && len(batch) > 0 {
			batch, err = h.deleteDispatches(batch)
		}
		if err != nil {
			return total, err
		}
		for _, d := range batch {
			total.Dispatches, total.Events = total.Dispatches+1, total.Events+d.events
		}
		if after != 0 {
			continue
		} else if dryRun {
			return total, nil
		}
		after = pastDispatches
		if left, err := h.pruneRest(ctx, cutoff); !left || err != nil {
			return total, err
		}
	}
	total.NextCursor = agora.Optional(FormatCursor(after))
	return total, nil
}

// pastDispatches is the cursor of a prune that has only [Hub.pruneRest] left to do.
const pastDispatches = math.MaxInt64

// pruneRest takes a step in what outlives dispatches.
func (h *Hub) pruneRest(ctx context.Context, cutoff agora.Time) (more bool, err error) {
	if more, err = h.pruneFeatures(cutoff); more || err != nil {
		return more, err
	}
	return h.pruneSessions(ctx)
}

func (h *Hub) withoutKept(q store.Querier, batch []prunable, cutoff agora.Time) (free []prunable, err error) {
	for _, d := range batch {
		if kept, err := h.isKept(q, d.holders, cutoff); err != nil {
			return nil, err
		} else if !kept {
			free = append(free, d)
		}
	}
	return free, nil
}

// findPrunable returns one step's dispatches, and where to go on, or 0 at the end.
func findPrunable(q store.Querier, now, cutoff agora.Time, after int64) (batch []prunable, next int64, err error) {
	total := 0
	err = q.Query(selectPrunable, func(row store.Row) error {
		var d prunable
		var createdAt int64
		var taskID, holder string
		var size int
		var old bool
		if err := row.Scan(&next, &d.id, &taskID, &holder, &createdAt, &d.events, &size, &old); err != nil {
			return err
		}
		// One from a time when the clock was ahead says nothing about those after it.
		if at := agora.Time(createdAt); at >= cutoff && at <= now {
			next = 0
			return store.ErrEnough
		}
		if old {
			d.holders = holdersOf(taskID, holder)
			batch, total = append(batch, d), total+size
		}
		if total > pruneStepBytes {
			return store.ErrEnough
		}
		return nil
	}, int64(cutoff), after, pruneStepRows)
	return batch, next, err
}

// deleteDispatches returns those of batch that it deleted.
func (h *Hub) deleteDispatches(batch []prunable) (deleted []prunable, err error) {
	slices.SortFunc(batch, func(a, b prunable) int { return strings.Compare(a.id, b.id) }) // the lock order
	err = h.Write(store.Cost{Bytes: pruneStepBytes}, func(tx *Tx) error {
		deleted = nil
		seqs, deliveries, pushing := make([]int64, len(batch)), make([]string, len(batch)), make([]bool, len(batch))
		for i, d := range batch {
			tx.Fetch(lockPrunable, store.Into(&seqs[i]), d.id)
			tx.Fetch(lockItsDelivery, store.Into(&deliveries[i]), d.id)
			tx.Fetch(selectHasDuePush, store.Into(&pushing[i]), d.id)
		}
		if err := tx.Sync(); err != nil {
			return err
		}
		for i, d := range batch {
			if status := agora.DeliveryStatus(deliveries[i]); seqs[i] == 0 || pushing[i] || status == agora.DeliveryPending || status == agora.DeliveryClaimed {
				continue
			}
			tx.Exec(deleteItsDelivery, d.id)
			tx.Exec(deleteItsPushes, d.id)
			tx.Exec(leaveItsSession, seqs[i])
			for _, part := range deleteDispatchParts {
				tx.Exec(part, seqs[i])
			}
			deleted = append(deleted, d)
		}
		return nil
	})
	return deleted, err
}

func errPruned(id string) error {
	return agora.Errorf(agora.ErrGone, "there is no dispatch %s any more; old work is pruned", id)
}
