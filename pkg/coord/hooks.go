package coord

import (
	"context"
	"errors"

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

var selectOverdue = store.SQL(`SELECT id FROM runs WHERE completed_at = 0 AND deadline_at <= ? ORDER BY deadline_at DESC LIMIT ?`)

// sweep ends the runs whose deadline has passed.
func sweep(ctx context.Context, h *hub.Hub) error {
	return rows.Sweep(ctx, h, selectOverdue, func(id string) error {
		cause := reconcile(h, id)
		if cause == nil || errors.Is(cause, agora.ErrUnavailable) {
			return cause
		}
		return errors.Join(cause, h.Write(store.Cost{}, func(tx *hub.Tx) error { return abandon(tx, id, cause) }))
	})
}

var (
	selectPrunable = store.SQL(`SELECT seq FROM runs WHERE completed_at > 0 AND completed_at < ? LIMIT ?`)
	deleteRun      = []*store.Statement{store.SQL(`DELETE FROM run_parts WHERE run = ?`), store.SQL(`DELETE FROM runs WHERE seq = ?`)}
)

func prune(tx *hub.Tx, cutoff agora.Time) (more bool, err error) {
	return rows.Prune[int64](tx, deleteRun, selectPrunable, int64(cutoff))
}
