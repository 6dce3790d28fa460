package tasks

import (
	"cmp"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/rows"
	"github.com/agora/agora/pkg/store"
)

// mergeRow is a stored proposal. Its seq is 0 if there is none.
type mergeRow struct {
	seq                  int64
	executor, claimToken string
	leaseUntil           agora.Time
	agora.Merge
}

const selectMerges = `SELECT seq, executor, claim_token, lease_until, body FROM merges`

var (
	selectMerge = store.SQL(selectMerges + ` WHERE id = ?`)
	insertMerge = store.SQL(`INSERT INTO merges (id, owner, task_id, project_id, status, body) VALUES (?, ?, ?, ?, ?, ?)`)
	updateMerge = store.SQL(`UPDATE merges SET status = ?, ended_at = ?, executor = ?, claim_token = ?, lease_until = ?, body = ? WHERE seq = ?`)
)

func (r *mergeRow) scan(row store.Row) error {
	return rows.Into(&r.Merge, &r.seq, &r.executor, &r.claimToken, (*int64)(&r.leaseUntil))(row)
}

func (r *mergeRow) save(tx *store.Tx) {
	r.UpdatedAt = tx.Now()
	var endedAt agora.Time
	if r.Status.Terminal() {
		endedAt = tx.Now()
	}
	if r.Status != agora.MergeMerging {
		r.leaseUntil = 0
	}
	tx.Exec(updateMerge, string(r.Status), int64(endedAt), r.executor, r.claimToken, int64(r.leaseUntil), rows.Body(r.Merge), r.seq)
}

// visibleMerge makes someone else's proposal look like a missing one.
func visibleMerge(q store.Querier, who agora.Principal, id string) (r mergeRow, err error) {
	if err := q.Query(selectMerge, r.scan, id); err != nil {
		return r, err
	}
	if r.seq == 0 || !who.Owns(r.Owner) {
		return mergeRow{}, agora.Errorf(agora.ErrNotFound, "there is no merge proposal %s; `agora merge list` shows yours", id)
	}
	return r, nil
}

// changeMerge calls change on a proposal that the caller may change.
func (s *Service) changeMerge(id string, change func(*store.Tx, *mergeRow) error) (mergeRow, error) {
	return rows.Write(s.caller, store.Cost{}, func(tx *hub.Tx) (mergeRow, error) {
		r, err := visibleMerge(tx, s.caller.Principal(), id)
		if err = cmp.Or(err, s.caller.CheckOwner(id, r.Owner)); err == nil {
			err = change(tx.Tx, &r)
		}
		return r, err
	})
}
