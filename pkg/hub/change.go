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

var lockRecord = store.SQL(selectRecords + ` WHERE d.id = ? FOR UPDATE`)

// applyChanges reads and writes each dispatch once, however many changes it has.
func (h *Hub) applyChanges(tx *store.Tx, changes []*change) error {
	records := make(map[string]*record, len(changes))
	for _, c := range changes {
		records[c.id] = &record{}
	}
	ids := slices.Sorted(maps.Keys(records)) // one lock order for every server
	for _, id := range ids {
		tx.Fetch(lockRecord, records[id].scan, id)
	}
	if err := tx.Sync(); err != nil {
		return err
	}
	for _, c := range changes {
		c.refusal = c.apply(tx, records[c.id])
		c.after = *records[c.id]
	}
	for _, id := range ids {
		h.save(tx, records[id])
	}
	return nil
}

// change applies f to a dispatch, and returns the record as f left it.
func (h *Hub) change(id string, cost store.Cost, f func(*store.Tx, *record) error) (record, error) {
	c := &change{id: id, apply: f}
	err := h.changes.Do(c, cost)
	return c.after, cmp.Or(err, c.refusal)
}

// changeAll applies f to every dispatch that a locking query selects.
func (h *Hub) changeAll(tx *store.Tx, f func(*record), query *store.Statement, args ...any) (int, error) {
	var records []*record
	err := tx.Query(query, func(row store.Row) error {
		records = append(records, &record{})
		return records[len(records)-1].scan(row)
	}, args...)
	if err != nil {
		return 0, err
	}
	for _, r := range records {
		f(r)
		h.save(tx, r)
	}
	return len(records), nil
}
