package govern

import (
	"errors"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/store"
)

// Hooks returns what the hub needs to step governed tasks.
func Hooks() hub.Hooks {
	return hub.Hooks{Kind: hub.KindGoverned, Ended: stepEnded, Failed: stepBroke, Keeps: keepsSteps, Prune: pruneTasks}
}

// errNoNews ends a change that has nothing to save.
var errNoNews = errors.New("no news")

func stepEnded(tx *hub.Tx, id string, d agora.Dispatch) error {
	if err := endExperts(tx, id, d); err != nil {
		return err
	}
	err := stepTask(tx, id, func(x *taskTx) error {
		if x.attemptOf(d.ID) == nil {
			return errNoNews
		}
		if published := x.settle(d); published != nil {
			return x.propose(*published)
		}
		return nil
	})
	if errors.Is(err, errNoNews) {
		return nil
	}
	return err
}

// stepBroke fails the running steps of a task that could not be stepped, so that the
// main agent can reopen them. It starts nothing, so as not to meet the same fault.
func stepBroke(tx *hub.Tx, id string, cause error) error {
	t, err := readTask(tx, id)
	if err != nil || t.ID == "" || t.Status.Terminal() {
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
	selectTaskKept   = store.SQL(`SELECT EXISTS (SELECT 1 FROM governed_tasks WHERE id = ? AND (ended_at = 0 OR ended_at >= ?))`)
	selectEndedTasks = store.SQL(`SELECT id FROM governed_tasks WHERE ended_at > 0 AND ended_at < ? LIMIT ?`)
	deleteTask       = store.SQL(`DELETE FROM governed_tasks WHERE id = ?`)
)

func keepsSteps(q store.Querier, id string, cutoff agora.Time) (kept bool, err error) {
	err = q.Query(selectTaskKept, store.Into(&kept), id, int64(cutoff))
	return kept, err
}

func pruneTasks(tx *hub.Tx, cutoff agora.Time) (more bool, err error) {
	const step = 50
	var ids []string
	err = tx.Query(selectEndedTasks, store.Append(&ids), int64(cutoff), step)
	for _, id := range ids {
		tx.Exec(deleteTask, id)
	}
	return len(ids) == step, err
}
