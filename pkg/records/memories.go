package records

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/google/uuid"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/rows"
	"github.com/agora/agora/pkg/store"
)

var (
	insertMemory = store.SQL(`INSERT INTO memories (id, circle, shelf, expires_at, body) VALUES (?, ?, ?, ?, ?)`)
	selectMemory = store.SQL(`SELECT body FROM memories WHERE id = ? AND ` + unexpired)
	deleteMemory = store.SQL(`DELETE FROM memories WHERE id = ?`)
)

// MemoryAdd stores an entry under the caller's real name.
func (s *Service) MemoryAdd(ctx context.Context, p agora.MemoryAddParams) (agora.Memory, error) {
	if err := s.caller.Admit(agora.ScopeClient, p); err != nil {
		return agora.Memory{}, err
	}
	if err := s.checkLinks(s.db.Reader(ctx), p.MemoryNote); err != nil {
		return agora.Memory{}, err
	}
	who := s.caller.Principal()
	m := agora.Memory{ID: uuid.NewString(), MemoryNote: p.MemoryNote, Author: who.Name, AuthorIsHuman: who.IsHuman(), CreatedAt: s.db.Now()}
	if p.TTLSeconds != nil {
		m.ExpiresAt = m.CreatedAt.AddSeconds(*p.TTLSeconds)
	}
	_, label := m.For(m.Scope, m.Visibility)
	body := rows.Body(m)
	return rows.Written(m, s.db.Write(store.Cost{Bytes: len(body)}, func(tx *store.Tx) error {
		tx.Exec(insertMemory, m.ID, circleOf(who), shelfOf(m.Scope, m.Visibility, label), int64(m.ExpiresAt), body)
		return nil
	}))
}

// checkLinks refuses a note that names a task or an artifact that the caller cannot see.
func (s *Service) checkLinks(q store.Querier, note agora.MemoryNote) error {
	for _, id := range note.ArtifactIDs {
		if _, err := readArtifact(q, s.caller.Principal(), id); err != nil {
			return err
		}
	}
	if note.TaskID == "" {
		return nil
	}
	return s.taskVisible(q, s.caller.Principal(), string(note.TaskID))
}

// readable is the one rule of who reads what. It returns, for each visibility,
// the circle whose entries the caller can read, when the task in question is taskID.
func (s *Service) readable(q store.Querier, taskID agora.Optional) (map[agora.Visibility][]string, error) {
	who := s.caller.Principal()
	own := []string{circleOf(who)}
	if who.SeesAll() {
		own = []string{everyone}
	}
	circles := map[agora.Visibility][]string{
		agora.VisibilityPrivate: own, agora.VisibilityProject: own, agora.VisibilityTask: own, agora.VisibilityShared: {everyone},
	}
	if taskID == "" || who.SeesAll() {
		return circles, nil
	}
	if err := s.taskVisible(q, who, string(taskID)); err == nil {
		circles[agora.VisibilityTask] = []string{everyone}
	} else if !errors.Is(err, agora.ErrNotFound) {
		return nil, err
	}
	return circles, nil
}

// MemoryQuery returns a page of the entries that the caller can read.
func (s *Service) MemoryQuery(ctx context.Context, p agora.MemoryQueryParams) (agora.MemoryList, error) {
	if err := s.caller.Admit(agora.ScopeClient, p); err != nil {
		return agora.MemoryList{}, err
	}
	q, wanted := s.db.Reader(ctx), agora.Page{Limit: p.Limit, Cursor: p.Cursor}
	before, err := hub.NumericCursor(wanted, math.MaxInt64)
	if err != nil {
		return agora.MemoryList{}, err
	}
	circles, err := s.readable(q, p.TaskID)
	if err != nil {
		return agora.MemoryList{}, err
	}
	page := hub.Pager[agora.Memory]{Limit: wanted.Size(50, agora.MaxMemoryPage)}
	err = search{scopes: p.Scopes, keys: p.MemoryKeys, circles: circles, now: s.db.Now(), before: before, limit: page.Limit + 1}.run(q, rows.Onto(&page, nil))
	return agora.MemoryList{Entries: page.Items, NextCursor: page.Next}, err
}

// MemoryGet returns an entry that the caller can read.
func (s *Service) MemoryGet(ctx context.Context, p agora.IDParams) (agora.Memory, error) {
	if err := s.caller.Admit(agora.ScopeClient, p); err != nil {
		return agora.Memory{}, err
	}
	q := s.db.Reader(ctx)
	var m agora.Memory
	if err := q.Query(selectMemory, rows.Into(&m), p.ID, int64(s.db.Now())); err != nil {
		return agora.Memory{}, err
	}
	circles, err := s.readable(q, m.TaskID)
	if err != nil {
		return agora.Memory{}, err
	}
	if m.Author != s.caller.Name() && !slices.Contains(circles[m.Visibility], everyone) {
		return agora.Memory{}, agora.Errorf(agora.ErrNotFound, "there is no memory entry %s; it may have expired", p.ID)
	}
	return m, nil
}

// MemoryDelete deletes an entry.
func (s *Service) MemoryDelete(ctx context.Context, p agora.IDParams) (agora.Memory, error) {
	m, err := s.MemoryGet(ctx, p)
	if err == nil {
		err = s.caller.CheckOwner(m.ID, m.Author)
	}
	if err != nil {
		return agora.Memory{}, err
	}
	return rows.Written(m, s.db.Write(store.Cost{}, func(tx *store.Tx) error {
		tx.Exec(deleteMemory, m.ID)
		s.caller.Audit(tx, "memory.delete", m.ID, map[string]any{"author": m.Author, "scope": m.Scope})
		return nil
	}))
}
