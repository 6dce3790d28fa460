package tasks

import (
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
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
	var body []byte
	if err := row.Scan(&r.seq, &r.executor, &r.claimToken, (*int64)(&r.leaseUntil), &body); err != nil {
		return err
	}
	return agora.DecodeJSON(body, &r.Merge)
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
	tx.Exec(updateMerge, string(r.Status), int64(endedAt), r.executor, r.claimToken, int64(r.leaseUntil), []byte(agora.ObjectOf(r.Merge)), r.seq)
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
func (s *Service) changeMerge(id string, change func(*store.Tx, *mergeRow) error) (r mergeRow, err error) {
	err = s.caller.Hub().Write(store.Cost{}, func(tx *hub.Tx) error {
		if r, err = visibleMerge(tx, s.caller.Principal(), id); err != nil {
			return err
		}
		if err := s.caller.CheckOwner(id, r.Owner); err != nil {
			return err
		}
		return change(tx.Tx, &r)
	})
	if err != nil {
		return mergeRow{}, err
	}
	return r, nil
}
