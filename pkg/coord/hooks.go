package coord

import (
	"context"
	"errors"
	"fmt"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/rows"
	"github.com/agora/agora/pkg/store"
	"github.com/agora/agora/pkg/tasks"
)

// Hooks returns what the hub needs to step runs.
func Hooks() hub.Hooks {
	return hub.Hooks{Kind: hub.KindRun, Spent: hear, Ended: hear, Failed: abandon, Sweep: sweep, Keeps: rows.Keeps("runs", "completed_at"), Prune: prune, Count: count}
}

var countUnfinished = store.SQL(`SELECT count(*) FROM runs WHERE completed_at = 0 AND ` + hub.OwnedBy)

func count(q store.Querier, who agora.Principal, o *agora.Overview) error {
	return q.Query(countUnfinished, store.Into(&o.Counts.Runs), hub.Viewpoint(who))
}

// hear steps a run for news of one of its members.
func hear(tx *hub.Tx, id string, d agora.Dispatch) error {
	r, err := readRecord(tx, id)
	if err != nil || !r.isLive() {
		return err
	}
	r.mirror(d)
	cancelled, err := cancelledWithTask(tx, d)
	if cancelled {
		err = r.interrupt(tx, stop{agora.RunCancelled, agora.StopCancelled, string(d.Error)})
	} else if err == nil {
		_, err = r.step(tx)
	}
	if err == nil {
		r.save(tx.Tx)
	}
	return err
}

func cancelledWithTask(tx *hub.Tx, d agora.Dispatch) (bool, error) {
	if d.Status != agora.Cancelled || d.TaskID == "" {
		return false, nil
	}
	task, err := tasks.Get(tx, agora.Admin(), string(d.TaskID))
	return task.State == agora.TaskCancelled, err
}

// reconcile steps a run without news, and writes nothing unless that moves it.
func reconcile(h *hub.Hub, id string) error {
	return h.Write(store.Cost{Urgent: true}, func(tx *hub.Tx) error {
		r, err := readRecord(tx, id)
		if err != nil || !r.isLive() {
			return err
		}
		moved, err := r.step(tx)
		if moved && err == nil {
			r.save(tx.Tx)
		}
		return err
	})
}

// The latest come first, so that runs which cannot even be failed keep nobody waiting.
var selectOverdue = store.SQL(`SELECT id FROM runs WHERE completed_at = 0 AND deadline_at <= ? ORDER BY deadline_at DESC LIMIT ?`)

// sweep ends the runs whose deadline has passed, each in a write of its own.
func sweep(ctx context.Context, h *hub.Hub) (failures error) {
	var ids []string
	if err := h.DB().Reader(ctx).Query(selectOverdue, store.Append(&ids), int64(h.DB().Now()), rows.Batch); err != nil {
		return err
	}
	for _, id := range ids {
		if cause := reconcile(h, id); errors.Is(cause, agora.ErrUnavailable) {
			return cause
		} else if cause != nil {
			err := h.Write(store.Cost{}, func(tx *hub.Tx) error { return abandon(tx, id, cause) })
			failures = errors.Join(failures, fmt.Errorf("step %s: %w", id, cause), err)
		}
	}
	return failures
}

var (
	selectPrunable = store.SQL(`SELECT seq FROM runs WHERE completed_at > 0 AND completed_at < ? LIMIT ?`)
	deleteRun      = []*store.Statement{store.SQL(`DELETE FROM run_parts WHERE run = ?`), store.SQL(`DELETE FROM runs WHERE seq = ?`)}
)

func prune(tx *hub.Tx, cutoff agora.Time) (more bool, err error) {
	return rows.Prune[int64](tx, deleteRun, selectPrunable, int64(cutoff))
}
