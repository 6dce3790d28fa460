package tasks

import (
	"context"
	"slices"
	"strings"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/rows"
	"github.com/agora/agora/pkg/store"
)

func (s *Service) readTask(ctx context.Context, p agora.IDParams) (taskRow, error) {
	if err := s.caller.Admit(agora.ScopeClient, p); err != nil {
		return taskRow{}, err
	}
	r, err := visibleTask(s.db.Reader(ctx), s.caller.Principal(), p.ID)
	if err == nil {
		r.Task = s.shown(r.Task)
	}
	return r, err
}

// TaskGet returns a task.
func (s *Service) TaskGet(ctx context.Context, p agora.IDParams) (agora.Task, error) {
	r, err := s.readTask(ctx, p)
	return r.Task, err
}

// TaskStatus returns a task with its newest history.
func (s *Service) TaskStatus(ctx context.Context, p agora.IDParams) (agora.TaskStatus, error) {
	r, err := s.readTask(ctx, p)
	if err != nil {
		return agora.TaskStatus{}, err
	}
	q, status := s.db.Reader(ctx), agora.TaskStatus{Task: r.Task}
	log, err := readLog(q, wholeLog.Where("task = ?", r.seq), agora.Page{Limit: agora.TaskStatusItems})
	if err != nil {
		return agora.TaskStatus{}, err
	}
	status.FlowLog = log.Entries
	slices.Reverse(status.FlowLog)
	if status.SessionBindings, err = readBindings(q, r); err != nil {
		return agora.TaskStatus{}, err
	}
	status.Participants = participants(r.Task, status.SessionBindings)
	err = readSubtasks(q, r, &status)
	return status, err
}

func matching(who agora.Principal, p agora.TaskListParams) rows.Listing {
	l := rows.NewestFirst(selectTasks).VisibleTo(who).Match("state", string(p.State)).Match("project_id", p.ProjectID)
	if p.AwaitsHuman {
		l = l.Where("awaits_human = 1")
	}
	if p.IDPrefix != "" {
		start := agora.TaskIDPrefix + strings.TrimPrefix(p.IDPrefix, agora.TaskIDPrefix)
		l = l.Where("seq IN (SELECT seq FROM tasks WHERE id >= ? AND id < ?)", start, start+"~")
	}
	return l
}

// TaskList returns a page of tasks.
func (s *Service) TaskList(ctx context.Context, p agora.TaskListParams) ([]agora.Task, error) {
	if err := s.caller.Admit(agora.ScopeClient, p); err != nil {
		return nil, err
	}
	page, err := rows.List(s.db.Reader(ctx), matching(s.caller.Principal(), p), p.Page, func(t *agora.Task, _ int64) { *t = s.shown(*t) })
	if page.Next != "" {
		page.Items[len(page.Items)-1].NextCursor = string(page.Next)
	}
	return page.Items, err
}

// TaskLog returns a page of one task's flow log, or of the decisions on all.
func (s *Service) TaskLog(ctx context.Context, p agora.TaskLogParams) (agora.TaskLog, error) {
	if err := s.caller.Admit(agora.ScopeClient, p); err != nil {
		return agora.TaskLog{}, err
	}
	q, who := s.db.Reader(ctx), s.caller.Principal()
	if p.ID == "" {
		return readLog(q, wholeLog.VisibleTo(who).Where("kind = 'decision'"), p.Page)
	}
	r, err := visibleTask(q, who, p.ID)
	if err != nil {
		return agora.TaskLog{}, err
	}
	return readLog(q, wholeLog.Where("task = ?", r.seq), p.Page)
}

var wholeLog = rows.NewestFirst(`SELECT seq, body FROM task_log`)

func readLog(q store.Querier, l rows.Listing, p agora.Page) (agora.TaskLog, error) {
	page, err := rows.List(q, l, p, func(e *agora.FlowEntry, seq int64) { e.ID = seq })
	return agora.TaskLog{Entries: page.Items, NextCursor: page.Next}, err
}
