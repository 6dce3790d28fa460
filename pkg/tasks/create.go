package tasks

import (
	"context"
	"errors"
	"slices"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/rows"
	"github.com/agora/agora/pkg/store"
)

var (
	selectTaskByKey = store.SQL(selectTasks + ` WHERE owner = ? AND idempotency_key = ? AND idempotency_key <> ''`)
	insertTask      = store.SQL(`INSERT INTO tasks (id, owner, idempotency_key, project_id) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING`)
)

// TaskCreate makes a task, or returns the one that its idempotency key already has.
func (s *Service) TaskCreate(ctx context.Context, p agora.TaskCreateParams) (agora.Task, error) {
	if err := s.caller.Admit(agora.ScopeClient, p); err != nil {
		return agora.Task{}, err
	}
	asked, err := draft(p, s.caller.Name())
	if err != nil {
		return agora.Task{}, err
	}
	var made taskRow
	// No dispatch can name the task yet, so this needs no [hub.Tx].
	err = s.db.Write(store.Cost{Bytes: len(p.Description)}, func(tx *store.Tx) error {
		made = taskRow{}
		tx.Insert(insertTask, &made.seq, asked.ID, asked.Owner, string(p.IdempotencyKey), string(asked.ProjectID))
		if err := tx.Sync(); err != nil || made.seq == 0 {
			return err
		}
		f := &flow{Task: asked, now: tx.Now(), actor: asked.Owner}
		f.start()
		save(tx, made.seq, f)
		made.Task = f.Task
		return nil
	})
	if err == nil && made.seq == 0 {
		made.Task, err = replay(s.db.Reader(ctx), asked, string(p.IdempotencyKey))
	}
	if err != nil {
		return agora.Task{}, err
	}
	return s.shown(made.Task), nil
}

func replay(q store.Querier, asked agora.Task, key string) (agora.Task, error) {
	var first taskRow
	switch err := q.Query(selectTaskByKey, rows.Into(&first.Task, &first.seq), asked.Owner, key); {
	case err != nil:
		return agora.Task{}, err
	case first.seq == 0:
		return agora.Task{}, errors.New("the task that holds the idempotency key has gone")
	case !sameRequest(first.Task, asked):
		return agora.Task{}, rows.ErrKeyTaken(first.ID)
	}
	return first.Task, nil
}

// sameRequest compares what two tasks are for, and who passes their gates.
func sameRequest(a, b agora.Task) bool {
	sameMember := func(a, b agora.TeamMember) bool { return a.Role == b.Role && a.AgentID == b.AgentID }
	return a.Title == b.Title && a.Type == b.Type && a.Description == b.Description && a.ProjectID == b.ProjectID &&
		slices.Equal(a.Workflow.Stages, b.Workflow.Stages) && slices.EqualFunc(a.Team.Members, b.Team.Members, sameMember)
}
