package hub

import (
	"errors"
	"path/filepath"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
	"github.com/agora/agora/pkg/testkit/check"
)

func TestOnlyCommittedRowsAreRecalled(t *testing.T) {
	db, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "store.db"), nil)
	check.OK(t, err)
	defer db.Close()
	claimed := record{id: "d", status: agora.Claimed, unstored: unstored{dirty: true}}
	ended, pooled, held := claimed, claimed, claimed
	ended.status, pooled.pool, held.taskID = agora.Completed, "any:coder", "task"
	known := running{}
	for name, c := range map[string]struct {
		saves    []record
		refusal  error
		recalled bool
	}{
		"claimed":                  {saves: []record{claimed}, recalled: true},
		"rolled back":              {saves: []record{claimed}, refusal: errors.New("refused")},
		"ended in the same commit": {saves: []record{claimed, ended}},
		"pooled":                   {saves: []record{pooled}},
		"held":                     {saves: []record{held}},
	} {
		known["d"] = &record{id: "d"}
		err := db.Write(store.Cost{}, func(tx *store.Tx) error {
			for _, r := range c.saves {
				known.note(tx, &r)
			}
			return c.refusal
		})
		var r record
		if got := known.recall("d", &r); !errors.Is(err, c.refusal) || got != c.recalled || r.dirty {
			t.Errorf("%s: recalled = %t, dirty = %t, %v; want %t and a clean row", name, got, r.dirty, err, c.recalled)
		}
	}
}
