package tasks_test

import (
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/rows"
	"github.com/agora/agora/pkg/service"
	"github.com/agora/agora/pkg/store"
	"github.com/agora/agora/pkg/tasks"
	"github.com/agora/agora/pkg/testkit/check"
)

func TestDamagedRowsHoldUpNoOthers(t *testing.T) {
	var skew atomic.Int64
	ctx := t.Context()
	db := check.Must(store.Open(ctx, filepath.Join(t.TempDir(), "store.db"), &store.Options{Skew: func() time.Duration { return time.Duration(skew.Load()) }}))
	defer db.Close()
	h := hub.New(db, hub.Options{Hooks: []hub.Hooks{tasks.Hooks(), tasks.MergeHooks()}})
	admin := service.For(h.As(agora.Admin()))
	timed := func(seconds int) ownTask {
		return newOwnTask(t, admin, agora.TaskCreateParams{}, agora.Stage{ID: "a", Gate: agora.Gate{Type: agora.GateAutoTimeout, TimeoutSec: seconds}}, agora.Stage{ID: "b"})
	}
	for range rows.Batch {
		timed(1)
	}
	merging := agora.Merge{ID: "merge-sound", Status: agora.MergeMerging}
	check.OK(t, db.Write(store.Cost{}, func(tx *store.Tx) error {
		tx.Exec(store.SQL(`UPDATE tasks SET body = ?`), []byte("{"))
		for id, body := range map[string][]byte{"merge-damaged": []byte("{"), merging.ID: rows.Body(merging)} {
			tx.Exec(store.SQL(`INSERT INTO merges (id, owner, task_id, project_id, status, lease_until, body) VALUES (?, '', '', '', 'merging', 1, ?)`), id, body)
		}
		return nil
	}))
	sound, last := timed(60), timed(120)
	check.OK(t, db.Write(store.Cost{}, func(tx *store.Tx) error {
		tx.Exec(store.SQL(`UPDATE tasks SET body = ? WHERE id = ?`), []byte("{"), last.ID)
		return nil
	}))

	skew.Add(int64(time.Hour))
	_, err := h.Sweep(ctx)
	sound.is("active b 2")
	sameText(t, check.Must(admin.MergeGet(ctx, agora.IDParams{ID: merging.ID})).Status, "approved")
	if err == nil {
		t.Fatal("the damage was not reported")
	}
	check.Contains(t, err.Error(), last.ID, "merge-damaged", "is damaged")
}
