package tasks

import (
	"context"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/rows"
	"github.com/agora/agora/pkg/store"
)

// Hooks returns how the hub steps tasks.
func Hooks() hub.Hooks {
	return hub.Hooks{
		Kind: hub.KindTask, Admit: admitSubtask, Created: subtaskCreated, Ended: subtaskEnded, Failed: subtaskLost,
		Sweep: sweepTimeouts, Keeps: rows.Keeps("tasks", "ended_at"), Prune: pruneTasks, Count: countWork,
	}
}

var selectDue = store.SQL(`SELECT id FROM tasks WHERE due_at > 0 AND due_at <= ? ORDER BY due_at DESC LIMIT ?`)

// sweepTimeouts passes the auto_timeout gates whose time is up.
func sweepTimeouts(ctx context.Context, h *hub.Hub) error {
	return rows.Sweep(ctx, h, selectDue, func(id string) error {
		return h.Write(store.Cost{}, func(tx *hub.Tx) error {
			r, err := visibleTask(tx, agora.Admin(), id)
			if err != nil {
				return err
			}
			return step(tx, &r, system, func(f *flow) error {
				f.expire()
				return nil
			})
		})
	})
}

var (
	// A task that is done may still have work under way.
	selectPrunable = store.SQL(`SELECT seq FROM tasks WHERE ended_at > 0 AND ended_at < ?
		AND NOT EXISTS (SELECT 1 FROM subtasks WHERE task = tasks.seq AND status = 'in_progress') ORDER BY ended_at LIMIT ?`)
	deleteTask = []*store.Statement{
		store.SQL(`DELETE FROM session_bindings WHERE task = ?`),
		store.SQL(`DELETE FROM subtasks WHERE task = ?`),
		store.SQL(`DELETE FROM task_log WHERE task = ?`),
		store.SQL(`DELETE FROM tasks WHERE seq = ?`),
	}
)

func pruneTasks(tx *hub.Tx, cutoff agora.Time) (more bool, err error) {
	return rows.Prune[int64](tx, deleteTask, selectPrunable, int64(cutoff))
}

var selectCounts = store.SQL(`SELECT
	(SELECT count(*) FROM tasks WHERE state IN ('active', 'blocked', 'paused') AND ` + hub.OwnedBy + `),
	(SELECT count(*) FROM tasks WHERE awaits_human = 1 AND ` + hub.OwnedBy + `),
	(SELECT count(*) FROM merges WHERE status = '` + string(agora.MergeProposed) + `' AND ` + hub.OwnedBy + `)`)

func countWork(q store.Querier, who agora.Principal, o *agora.Overview) error {
	owner := hub.Viewpoint(who)
	return q.Query(selectCounts, store.Into(&o.Counts.Tasks, &o.Needs.Gates, &o.Needs.Merges), owner, owner, owner)
}
