package coord

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/rows"
	"github.com/agora/agora/pkg/store"
)

// ScorecardList returns a page of the scorecards of the targets that the caller may use.
func (s *Service) ScorecardList(ctx context.Context, p agora.ScorecardListParams) (agora.ScorecardList, error) {
	if err := s.caller.Admit(agora.ScopeClient, p); err != nil {
		return agora.ScorecardList{}, err
	}
	after, err := parsePlace(p.Cursor)
	if err != nil {
		return agora.ScorecardList{}, err
	}
	who, refs := s.caller.Principal(), []string{p.RuntimeTargetRef}
	if p.RuntimeTargetRef == "" && len(who.Targets) > 0 {
		refs = agora.SortedSet(who.Targets)
	}
	page := hub.Pager[agora.Scorecard]{Limit: p.Size(100, 200)}
	var cards []agora.Scorecard
	for _, ref := range refs {
		if !who.MayUse(ref) {
			continue
		}
		found, err := readScorecards(s.db.Reader(ctx), ref, p.TaskType, after, page.Limit+1)
		if err != nil {
			return agora.ScorecardList{}, fmt.Errorf("list scorecards: %w", err)
		}
		cards = append(cards, found...)
	}
	slices.SortFunc(cards, func(a, b agora.Scorecard) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.RuntimeTargetRef, b.RuntimeTargetRef), cmp.Compare(a.TaskType, b.TaskType))
	})
	for _, card := range cards {
		if errors.Is(page.Add(card, placeOf(card).cursor(), 0), store.ErrEnough) {
			break
		}
	}
	return agora.ScorecardList{Scorecards: page.Items, NextCursor: page.Next}, nil
}

// readScorecards takes an empty ref or taskType as any.
func readScorecards(q store.Querier, ref, taskType string, after place, limit int) (cards []agora.Scorecard, err error) {
	query := `SELECT target_ref, task_type, tally FROM scorecards WHERE (shortfall, target_ref, task_type) > (?, ?, ?)`
	args := []any{after.Shortfall, after.Ref, after.TaskType}
	if ref != "" {
		query, args = query+` AND target_ref = ?`, append(args, ref)
	}
	if taskType != "" {
		query, args = query+` AND task_type = ?`, append(args, taskType)
	}
	err = q.Query(store.SQL(query+` ORDER BY shortfall, target_ref, task_type LIMIT ?`), func(row store.Row) error {
		var t tally
		var ref, taskType string
		if err := rows.Into(&t, &ref, &taskType)(row); err != nil {
			return err
		}
		cards = append(cards, t.scorecard(ref, taskType))
		return nil
	}, append(args, limit)...)
	return cards, err
}

// place is where a scorecard stands in the list. The zero value is before them all.
type place struct {
	Shortfall int64  `json:"s"`
	Ref       string `json:"r"`
	TaskType  string `json:"t"`
}

func placeOf(card agora.Scorecard) place {
	return place{shortfall(card.Score), card.RuntimeTargetRef, card.TaskType}
}

func (p place) cursor() string { return base64.RawURLEncoding.EncodeToString(agora.ObjectOf(p)) }

func parsePlace(cursor string) (p place, err error) {
	if cursor == "" {
		return p, nil
	}
	data, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil || !utf8.Valid(data) || agora.DecodeJSON(data, &p) != nil || strings.ContainsRune(p.Ref+p.TaskType, 0) {
		return p, hub.ErrBadCursor
	}
	return p, nil
}
