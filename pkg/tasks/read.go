package tasks

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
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
	log, err := readLog(q, new(filter).and("task = ?", r.seq), agora.Page{Limit: agora.TaskStatusItems})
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

// filter is the conditions of a list. Their text holds no data.
type filter struct {
	where string
	args  []any
}

func (f *filter) and(condition string, args ...any) *filter {
	f.where, f.args = f.where+condition+" AND ", append(f.args, args...)
	return f
}

func (f *filter) visibleTo(who agora.Principal) *filter {
	if who.SeesAll() {
		return f
	}
	return f.and("owner = ?", who.Name)
}

func (f *filter) pageOf(table string) string {
	return `SELECT seq, body FROM ` + table + ` WHERE ` + f.where + `seq < ? ORDER BY seq DESC LIMIT ?`
}

// readPage decodes the bodies of a table's matching rows, newest first.
func readPage[T any](q store.Querier, table string, f *filter, page agora.Page, complete func(*T, int64)) (hub.Pager[T], error) {
	pager := hub.Pager[T]{Limit: page.Size(100, 200)}
	before, err := hub.NumericCursor(page, math.MaxInt64)
	if err != nil {
		return pager, err
	}
	err = q.Query(store.SQL(f.pageOf(table)), func(row store.Row) error {
		var item T
		seq, size, err := scanBody(row, &item)
		if err != nil {
			return err
		}
		complete(&item, seq)
		return pager.Add(item, hub.FormatCursor(seq), size)
	}, append(f.args, before, pager.Limit+1)...)
	return pager, err
}

func matching(who agora.Principal, p agora.TaskListParams) *filter {
	f := new(filter).visibleTo(who)
	if p.State != "" {
		f.and("state = ?", string(p.State))
	}
	if p.ProjectID != "" {
		f.and("project_id = ?", p.ProjectID)
	}
	if p.AwaitsHuman {
		f.and("awaits_human = 1")
	}
	if p.IDPrefix != "" {
		start := agora.TaskIDPrefix + strings.TrimPrefix(p.IDPrefix, agora.TaskIDPrefix)
		f.and("seq IN (SELECT seq FROM tasks WHERE id >= ? AND id < ?)", start, start+"~")
	}
	return f
}

// TaskList returns a page of tasks.
func (s *Service) TaskList(ctx context.Context, p agora.TaskListParams) ([]agora.Task, error) {
	if err := s.caller.Admit(agora.ScopeClient, p); err != nil {
		return nil, err
	}
	page, err := readPage(s.db.Reader(ctx), "tasks", matching(s.caller.Principal(), p), p.Page, func(t *agora.Task, _ int64) { *t = s.shown(*t) })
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
		return readLog(q, new(filter).visibleTo(who).and("kind = 'decision'"), p.Page)
	}
	r, err := visibleTask(q, who, p.ID)
	if err != nil {
		return agora.TaskLog{}, err
	}
	return readLog(q, new(filter).and("task = ?", r.seq), p.Page)
}

func readLog(q store.Querier, f *filter, p agora.Page) (agora.TaskLog, error) {
	page, err := readPage(q, "task_log", f, p, func(e *agora.FlowEntry, seq int64) { e.ID = seq })
	return agora.TaskLog{Entries: page.Items, NextCursor: page.Next}, err
}
