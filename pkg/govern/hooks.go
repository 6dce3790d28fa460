package govern

import (
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/rows"
	"github.com/agora/agora/pkg/store"
)

// Hooks returns what the hub needs to step governed tasks.
func Hooks() hub.Hooks {
	return hub.Hooks{Kind: hub.KindGoverned, Ended: stepEnded, Failed: stepBroke, Keeps: rows.Keeps("governed_tasks", "ended_at"), Prune: pruneTasks}
}

func stepEnded(tx *hub.Tx, id string, d agora.Dispatch) error {
	t, err := readTask(tx, id)
	if err != nil {
		return err
	}
	if err := t.endExperts(tx, d); err != nil {
		return err
	}
	step := t.attemptOf(d.ID)
	if step == nil || !t.isOpen() {
		return nil // a helper, or an attempt that no longer counts
	}
	return t.change(tx, "", func(x *taskTx) error {
		if published := x.settle(step, d); published != nil {
			return x.propose(*published)
		}
		return nil
	})
}

// stepBroke fails the running steps of a task that could not be stepped, so that the
// main agent can reopen them. Only steps that waited for a lease then start.
func stepBroke(tx *hub.Tx, id string, cause error) error {
	t, err := readTask(tx, id)
	if err != nil || !t.isOpen() {
		return err
	}
	t.failRunning("the task could not go on: " + agora.Public(cause).Message)
	x := &taskTx{tx: tx, task: t}
	if err := x.applyEffects(""); err != nil {
		return err
	}
	t.takeStock()
	t.save(tx, true)
	return leasesFreed(tx, t.Checkout)
}

// requirementDecided takes the user's answer to the question about a task's requirement.
func requirementDecided(tx *hub.Tx, c agora.Consent) error {
	return stepTask(tx, c.TaskID, func(x *taskTx) error {
		if x.Consent.ID == c.ID {
			x.Consent = &c
		}
		return nil
	})
}

var selectLeaseWaiters = store.SQL(`SELECT id FROM governed_tasks WHERE node_id = ? AND root = ? AND wants_lease = 1 ORDER BY seq`)

// leasesFreed starts the steps in a checkout that no longer have to wait, the oldest task's first.
func leasesFreed(tx *hub.Tx, at agora.Checkout) error {
	var ids []string
	err := tx.Query(selectLeaseWaiters, store.Append(&ids), at.NodeID, at.Root)
	for i := 0; i < len(ids) && err == nil; i++ {
		err = stepTask(tx, ids[i], func(*taskTx) error { return nil })
	}
	return err
}

var (
	selectEndedTasks = store.SQL(`SELECT seq FROM governed_tasks WHERE ended_at > 0 AND ended_at < ? LIMIT ?`)
	deleteTask       = []*store.Statement{store.SQL(`DELETE FROM governed_tasks WHERE seq = ?`)}
)

func pruneTasks(tx *hub.Tx, cutoff agora.Time) (more bool, err error) {
	return rows.Prune[int64](tx, deleteTask, selectEndedTasks, int64(cutoff))
}
