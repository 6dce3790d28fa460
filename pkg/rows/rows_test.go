package rows_test

import (
	"errors"
	"path/filepath"
	"slices"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/rows"
	"github.com/agora/agora/pkg/store"
	"github.com/agora/agora/pkg/testkit/check"
)

// The features' own tests run these on both databases.
func TestRowsAreListedAndPrunedInSteps(t *testing.T) {
	db := check.Must(store.Open(t.Context(), filepath.Join(t.TempDir(), "store.db"), nil))
	defer db.Close()
	admin, member := hub.New(db, hub.Options{}).As(agora.Admin()), agora.Principal{Name: "client:odd"}
	check.OK(t, db.Write(store.Cost{}, func(tx *store.Tx) error {
		for n := range rows.Batch + 5 {
			tx.Exec(store.SQL(`INSERT INTO task_log (task, owner, kind, body) VALUES (1, ?, '', ?)`), []string{"client:even", member.Name}[n%2], rows.Body(n))
		}
		return nil
	}))
	const all = `SELECT seq, body FROM task_log`
	lists := func(l rows.Listing, cursor agora.Optional, want ...int) agora.Optional {
		t.Helper()
		page := check.Must(rows.List[int](db.Reader(t.Context()), l.Sized(3, 3), agora.Page{Cursor: string(cursor)}, nil))
		if !slices.Equal(page.Items, want) {
			t.Fatalf("the page is %v, want %v", page.Items, want)
		}
		return page.Next
	}
	own := rows.OldestFirst(all).VisibleTo(member).Match("kind", "")
	lists(own, lists(own, "", 1, 3, 5), 7, 9, 11)

	prune := func(tx *hub.Tx) (bool, error) {
		return rows.Prune[int64](tx, []*store.Statement{store.SQL(`DELETE FROM task_log WHERE seq = ?`)}, store.SQL(`SELECT seq FROM task_log WHERE seq > ? LIMIT ?`), 2)
	}
	undone, err := rows.Write(admin, store.Cost{}, func(tx *hub.Tx) (bool, error) { return check.Must(prune(tx)), errors.ErrUnsupported })
	check.Fails(t, err, errors.ErrUnsupported)
	more := []bool{undone, check.Must(rows.Write(admin, store.Cost{}, prune)), check.Must(rows.Write(admin, store.Cost{}, prune))}
	if !slices.Equal(more, []bool{false, true, false}) {
		t.Errorf("an undone step and two more said %v", more)
	}
	if next := lists(rows.NewestFirst(all).VisibleTo(agora.Admin()), "", 1, 0); next != "" {
		t.Errorf("the last page has the cursor %s", next)
	}
}
