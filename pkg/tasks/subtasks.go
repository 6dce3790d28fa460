package tasks

import (
	"cmp"
	"slices"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/store"
)

var (
	insertSubtask = store.SQL(`INSERT INTO subtasks (dispatch_id, task, visit, stage_id, target, participant, holder, digest, created_at)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`)
	// A run answers for its own members' failures.
	endSubtask = store.SQL(`UPDATE subtasks SET status = ?, target = ?, done_at = ?, blocks = CASE WHEN holder = '' THEN ? ELSE 0 END
		WHERE dispatch_id = ? AND status = 'in_progress'`)
	acceptFailures = store.SQL(`UPDATE subtasks SET blocks = 0 WHERE task = ? AND visit = ? AND blocks = 1`)
	makeGood       = store.SQL(`UPDATE subtasks SET blocks = 0 WHERE task = ? AND visit = ? AND digest = ? AND blocks = 1`)

	selectTally = store.SQL(`SELECT
		EXISTS (SELECT 1 FROM subtasks WHERE task = ? AND visit = ? AND status = 'in_progress'),
		EXISTS (SELECT 1 FROM subtasks WHERE task = ? AND visit = ? AND blocks = 1)`)
	selectUnfinished   = store.SQL(`SELECT dispatch_id FROM subtasks WHERE task = ? AND status = 'in_progress'`)
	selectHolderAtWork = store.SQL(`SELECT EXISTS (SELECT 1 FROM subtasks WHERE holder = ? AND holder <> '')`)
	selectSubtasks     = store.SQL(`SELECT seq, dispatch_id, stage_id, visit, target, participant, status, created_at, done_at
		FROM subtasks WHERE task = ? ORDER BY seq DESC LIMIT ?`)
)

func tallySubtasks(q store.Querier, r taskRow) (t tally, err error) {
	err = q.Query(selectTally, store.Into(&t.unfinished, &t.failed), r.seq, r.Visit, r.seq, r.Visit)
	return t, err
}

// admitSubtask may refuse a dispatch for a task. A run that has begun may finish,
// unless the task was cancelled.
func admitSubtask(q store.Querier, who agora.Principal, taskID string, request agora.Request, madeBy hub.Holder) error {
	r, err := visibleTask(q, who, taskID)
	if err = cmp.Or(err, hub.CheckOwner(who, r.ID, r.Owner)); err != nil {
		return err
	}
	if id := string(request.ParticipantBindingID); id != "" && !hasParticipant(r.Task, id) {
		return errNoParticipant(r.ID, id)
	}
	if r.State == agora.TaskActive || r.State == agora.TaskBlocked {
		return nil
	}
	var begun bool
	if madeBy.ID != "" && r.State != agora.TaskCancelled {
		if err := q.Query(selectHolderAtWork, store.Into(&begun), madeBy.ID); err != nil || begun {
			return err
		}
	}
	return errState(r.Task)
}

func promptDigest(d agora.Dispatch) string { return agora.ContentHash([]byte(d.Prompt))[:32] }

func subtaskCreated(tx *hub.Tx, taskID string, d agora.Dispatch) error {
	r, err := visibleTask(tx, agora.Admin(), taskID)
	if err != nil {
		return err
	}
	madeBy, err := tx.HolderOf(d.ID)
	tx.Exec(insertSubtask, d.ID, r.seq, r.Visit, r.CurrentStage, d.RuntimeTargetRef, string(d.ParticipantBindingID), madeBy.ID, promptDigest(d), int64(d.CreatedAt))
	return err
}

var subtaskStatuses = map[agora.Status]agora.SubtaskStatus{
	agora.Completed: agora.SubtaskDone, agora.Failed: agora.SubtaskFailed, agora.Cancelled: agora.SubtaskCancelled,
}

func recordEnd(tx *hub.Tx, d agora.Dispatch) {
	blocks := 0
	if d.Status == agora.Failed {
		blocks = 1
	}
	tx.Exec(endSubtask, string(subtaskStatuses[d.Status]), d.RuntimeTargetRef, int64(tx.Now()), blocks, d.ID)
}

func subtaskEnded(tx *hub.Tx, taskID string, d agora.Dispatch) error {
	r, err := visibleTask(tx, agora.Admin(), taskID)
	if err != nil {
		return err
	}
	recordEnd(tx, d)
	if d.Status == agora.Completed {
		tx.Exec(makeGood, r.seq, r.Visit, promptDigest(d))
		if err := bindResult(tx, r, d); err != nil {
			return err
		}
	}
	if r.State.Terminal() {
		return nil
	}
	return step(tx, &r, system, func(f *flow) error {
		f.settle(d.ID + " " + string(d.Status))
		return nil
	})
}

// subtaskLost follows a hook that failed. It records the ends that were missed, and
// pauses the task so that its owner looks before it goes on.
func subtaskLost(tx *hub.Tx, taskID string, cause error) error {
	r, err := visibleTask(tx, agora.Admin(), taskID)
	if err != nil {
		return err
	}
	dispatches, err := tx.Hub.TaskDispatches(tx, taskID)
	for _, d := range dispatches {
		if d.Status.Terminal() {
			recordEnd(tx, d)
		}
	}
	if err == nil && !r.State.Terminal() {
		err = step(tx, &r, system, func(f *flow) error { return f.pause("a subtask could not be recorded: " + agora.Public(cause).Message) })
	}
	return err
}

func cancelSubtasks(tx *hub.Tx, r taskRow, reason string) error {
	var ids []string
	err := tx.Query(selectUnfinished, store.Append(&ids), r.seq)
	for _, id := range ids {
		err = cmp.Or(err, tx.Cancel(id, reason))
	}
	return err
}

// readSubtasks fills in the newest subtasks of a status, and the progress log of their ends.
func readSubtasks(q store.Querier, r taskRow, status *agora.TaskStatus) error {
	err := q.Query(selectSubtasks, func(row store.Row) error {
		var seq int64
		s := agora.Subtask{TaskID: r.ID}
		err := row.Scan(&seq, &s.ID, &s.StageID, &s.Visit, &s.Assignee, (*string)(&s.Participant), (*string)(&s.Status), (*int64)(&s.CreatedAt), (*int64)(&s.DoneAt))
		status.Subtasks = append(status.Subtasks, s)
		if s.Status != agora.SubtaskInProgress {
			status.ProgressLog = append(status.ProgressLog, agora.TaskProgress{
				ID: seq, TaskID: r.ID, Kind: "subtask", StageID: s.StageID, SubtaskID: s.ID, Content: string(s.Status), Actor: s.Assignee, CreatedAt: s.DoneAt,
			})
		}
		return err
	}, r.seq, agora.TaskStatusItems)
	slices.Reverse(status.Subtasks)
	slices.SortFunc(status.ProgressLog, func(a, b agora.TaskProgress) int {
		return cmp.Or(cmp.Compare(a.CreatedAt, b.CreatedAt), cmp.Compare(a.ID, b.ID))
	})
	return err
}
