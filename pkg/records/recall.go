package records

import (
	"math"
	"slices"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/rows"
	"github.com/agora/agora/pkg/store"
)

// Recall returns up to limit entries for the prompt of one agent in a run of
// who's, newest first. The caller must have checked that who can see the task.
//
// It gives less than who could read, so that no client can put words into
// another caller's run: the entries of who's own circle, those of the task, and
// what the admin or a human has shared.
func Recall(tx *store.Tx, who agora.Principal, scopes []string, keys agora.MemoryKeys, limit int) (entries []agora.Memory, err error) {
	own := circleOf(who)
	s := search{
		keys: keys,
		circles: map[agora.Visibility][]string{
			agora.VisibilityPrivate: {own},
			agora.VisibilityProject: {own},
			agora.VisibilityTask:    {everyone},
			agora.VisibilityShared:  slices.Compact([]string{own, operators}),
		},
		now: tx.Now(), before: math.MaxInt64, limit: limit,
	}
	for _, scope := range scopes {
		s.scopes = append(s.scopes, agora.MemoryScope(scope))
	}
	err = s.run(tx, rows.Each(func(m agora.Memory, _ int64, _ int) error {
		entries = append(entries, m)
		return nil
	}))
	return entries, err
}
