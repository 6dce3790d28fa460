package tasks

import (
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/rows"
	"github.com/agora/agora/pkg/store"
)

// taskRow is a stored task. Its seq is 0 if there is none.
type taskRow struct {
	seq int64
	agora.Task
}

const selectTasks = `SELECT seq, body FROM tasks`

var (
	selectTask = store.SQL(selectTasks + ` WHERE id = ?`)
	updateTask = store.SQL(`UPDATE tasks SET state = ?, awaits_human = ?, due_at = ?, ended_at = ?, body = ? WHERE seq = ?`)
	insertLog  = store.SQL(`INSERT INTO task_log (task, owner, kind, body) VALUES (?, ?, ?, ?)`)
)

// visibleTask makes someone else's task look like a missing one.
func visibleTask(q store.Querier, who agora.Principal, id string) (r taskRow, err error) {
	if err := q.Query(selectTask, rows.Into(&r.Task, &r.seq), id); err != nil {
		return r, err
	}
	if r.seq == 0 || !who.Owns(r.Owner) {
		return taskRow{}, errNoTask(id)
	}
	return r, nil
}

func errNoTask(id string) error {
	return agora.Errorf(agora.ErrNotFound, "there is no task %s; list the tasks to find its id, or create one", id)
}

// Get returns a task that who may see. Any other is [agora.ErrNotFound].
func Get(q store.Querier, who agora.Principal, taskID string) (agora.Task, error) {
	r, err := visibleTask(q, who, taskID)
	return r.Task, err
}

// Visible returns [agora.ErrNotFound] unless who may see the task.
func Visible(q store.Querier, who agora.Principal, taskID string) error {
	_, err := Get(q, who, taskID)
	return err
}

// save stores what happened in f, if anything did.
func save(tx *store.Tx, seq int64, f *flow) {
	if len(f.entries) == 0 {
		return
	}
	var awaitsHuman, dueAt, endedAt int64
	switch {
	case f.AwaitsHuman():
		awaitsHuman = 1
	case f.State == agora.TaskActive:
		dueAt = int64(f.DueAt)
	case f.State.Terminal():
		endedAt = int64(f.UpdatedAt)
	}
	tx.Exec(updateTask, string(f.State), awaitsHuman, dueAt, endedAt, rows.Body(f.Task), seq)
	for _, e := range f.entries {
		tx.Exec(insertLog, seq, f.Owner, e.Kind, rows.Body(e))
	}
}
