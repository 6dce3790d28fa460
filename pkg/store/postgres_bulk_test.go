package store

import (
	"fmt"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/postgres"
)

func TestBulkStatementsActAsSingleOnes(t *testing.T) { eachDB(t, testBulkStatementsActAsSingleOnes) }

func testBulkStatementsActAsSingleOnes(t *testing.T, db *DB) {
	insert := SQL(`INSERT INTO tasks (id, owner, idempotency_key, project_id, body) VALUES (?, 'admin', ?, '', ?) ON CONFLICT DO NOTHING`).Bulk()
	update := SQL(`UPDATE tasks SET due_at = ? WHERE seq = ?`).Bulk()
	lock := SQL(`SELECT seq, due_at, body IS NULL, body FROM tasks WHERE id = ? FOR UPDATE`).Bulk()
	type row struct {
		Seq, Due int64
		Null     bool
		Body     []byte
	}
	ids, keys := []string{"z", `"{,}\`, "skipped", "NULL"}, []string{"", "taken", "taken", ""}
	bodies := [][]byte{nil, {0, '\\', 255}, {1}, {}}
	seqs, got := make([]int64, len(ids)), make([]row, len(ids))
	err := db.Write(Cost{}, func(tx *Tx) error {
		for i, id := range ids {
			tx.Insert(insert, &seqs[i], id, keys[i], bodies[i])
		}
		if err := tx.Sync(); err != nil {
			return err
		}
		for i, seq := range seqs {
			tx.Exec(update, int64(10+i), seq)
		}
		for i, id := range ids {
			tx.Fetch(lock, Into(&got[i].Seq, &got[i].Due, &got[i].Null, &got[i].Body), id)
		}
		return nil
	})
	check.OK(t, err)
	if seqs[0] != 1 || seqs[1] != 2 || seqs[2] != 0 || seqs[3] <= 2 {
		t.Errorf("seqs = %v, want them in order, and none for the skipped row", seqs)
	}
	want := []row{{seqs[0], 10, true, nil}, {seqs[1], 11, false, bodies[1]}, {}, {seqs[3], 13, false, bodies[3]}}
	check.Equal(t, "rows", got, want)
}

// A plan outlasts the size of the table that it was made for.
func TestABulkUpdatePlannedForAFewRowsLooksEachOneUp(t *testing.T) {
	db := open(t, postgres.Database(t))
	update := overArrays(SQL(`UPDATE tasks SET due_at = ? WHERE seq = ?`).postgres, []any{int64(0), int64(0)})
	for _, rows := range []int{5, 10, 50} {
		var plan []string
		check.OK(t, db.Write(Cost{}, func(tx *Tx) error {
			tx.Exec(SQL(`INSERT INTO tasks (id, owner, idempotency_key, project_id)
				SELECT i::text, '', '', '' FROM generate_series(1, ?::int) i ON CONFLICT DO NOTHING`), rows)
			tx.Exec(SQL(`ANALYZE tasks`))
			tx.Exec(SQL(fmt.Sprintf(`PREPARE bulk%d AS %s`, rows, update)))
			if err := tx.Sync(); err != nil {
				return err
			}
			return tx.Query(SQL(fmt.Sprintf(`EXPLAIN EXECUTE bulk%d ('{}', '{}')`, rows)), Append(&plan))
		}))
		if text := strings.Join(plan, "\n"); !strings.Contains(text, "Index Cond") {
			t.Errorf("with %d rows the plan is\n%s", rows, text)
		}
	}
}
