package hub

import (
	"cmp"
	"maps"
	"slices"

	"github.com/agora/agora/pkg/store"
)

// change is a write to a dispatch that exists.
type change struct {
	id string
	// apply gets a record whose seq is 0 if there is no such dispatch.
	apply func(*store.Tx, *record) error

	after   record
	refusal error
}

var (
	lockRecord      = store.SQL(selectRecords + ` WHERE d.id = ? FOR UPDATE`)
	lockPlainRecord = store.SQL(selectRecords + ` WHERE d.id = ? AND d.task_id = '' AND d.holder = '' FOR UPDATE`).Bulk()
)

// applyChanges reads and writes each dispatch once, however many changes it has.
func (h *Hub) applyChanges(tx *store.Tx, changes []*change) error {
	records := make(map[string]*record, len(changes))
	for _, c := range changes {
		records[c.id] = &record{}
	}
	ids := slices.Sorted(maps.Keys(records)) // one lock order for every server
	held, err := h.lockRecords(tx, ids, records)
	if err != nil {
		return err
	}
	for _, c := range changes {
		c.refusal = c.apply(tx, records[c.id])
		c.after = *records[c.id]
	}
	changed := make([]*record, len(ids))
	for i, id := range ids {
		changed[i] = records[id]
	}
	h.save(tx, changed...)
	if held == nil {
		return nil
	}
	for _, r := range changed {
		held.notice(r)
	}
	return held.step()
}

// lockRecords takes the plain dispatches first. Only if that leaves some does it take
// the holders' lock, which it returns, and then the rest.
func (h *Hub) lockRecords(tx *store.Tx, ids []string, records map[string]*record) (held *Tx, err error) {
	for _, id := range ids {
		if !h.running.recall(id, records[id]) {
			tx.Fetch(lockPlainRecord, records[id].scan, id)
		}
	}
	if err := tx.Sync(); err != nil {
		return nil, err
	}
	for _, id := range ids {
		if records[id].seq == 0 {
			if held == nil {
				held = h.lockHolders(tx)
			}
			tx.Fetch(lockRecord, records[id].scan, id)
		}
	}
	return held, tx.Sync()
}

// change applies f to a dispatch, and returns the record as f left it.
func (h *Hub) change(id string, cost store.Cost, f func(*store.Tx, *record) error) (record, error) {
	c := &change{id: id, apply: f}
	err := h.changes.Do(c, cost)
	return c.after, cmp.Or(err, c.refusal)
}

// change applies f to every dispatch that a locking query selects.
func (tx *Tx) change(f func(*record), query *store.Statement, args ...any) (int, error) {
	var records []*record
	if err := tx.Query(query, appendRows(&records), args...); err != nil {
		return 0, err
	}
	for _, r := range records {
		f(r)
		tx.notice(r)
	}
	tx.Hub.save(tx.Tx, records...)
	return len(records), nil
}

// changeAll is [Tx.change] and its hooks, in a write that has locked no dispatch yet.
func (h *Hub) changeAll(tx *store.Tx, f func(*record), query *store.Statement, args ...any) (int, error) {
	held := h.lockHolders(tx)
	n, err := held.change(f, query, args...)
	if err != nil {
		return 0, err
	}
	return n, held.step()
}
