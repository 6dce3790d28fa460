package hub

import (
	"context"
	"fmt"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

var (
	selectProgress     = store.SQL(`SELECT body FROM progress WHERE dispatch = ? AND attempt = ? AND sequence = ?`)
	selectProgressPage = store.SQL(`SELECT body FROM progress WHERE dispatch = ` + seqOfID + `
		AND (attempt, sequence) > (?, ?) ORDER BY attempt, sequence LIMIT ?`)
)

func scanProgress(row store.Row, p *agora.Progress) (size int, err error) {
	var body []byte
	if err := row.Scan(&body); err != nil {
		return 0, err
	}
	if err := agora.DecodeJSON(body, p); err != nil {
		return 0, Damaged("a progress entry", err)
	}
	return len(body), nil
}

// ProgressAdd enters progress in the ledger, and leaves the lease alone.
func (c *Caller) ProgressAdd(_ context.Context, p agora.ProgressAddParams) (agora.Progress, error) {
	if err := admit(c, agora.ScopeDispatch, p.NodeID, p); err != nil {
		return agora.Progress{}, err
	}
	note := p.Clipped()
	size := (&agora.Event{Progress: &note}).Size()
	var entry agora.Progress
	_, err := c.hub.fenced(p.Fence, store.Cost{Bytes: size}, func(tx *store.Tx, r *record) (err error) {
		if p.Sequence <= r.progressSequence() {
			entry, err = earlierProgress(tx, r, p.Sequence)
		} else if err = r.charge(size); err == nil {
			entry = r.enterProgress(tx.Now(), p.Sequence, note)
		}
		return err
	})
	return entry, err
}

// earlierProgress returns the entry that a repeated sequence already has.
func earlierProgress(tx *store.Tx, r *record, sequence int) (agora.Progress, error) {
	for _, unsaved := range r.newProgress {
		if unsaved.Sequence == sequence {
			return unsaved, nil
		}
	}
	var entry agora.Progress
	err := tx.Query(selectProgress, func(row store.Row) error {
		_, err := scanProgress(row, &entry)
		return err
	}, r.seq, r.attempt, sequence)
	if err == nil && entry.ID == "" {
		err = &agora.Error{Code: agora.ErrConflict, Field: "sequence",
			Message: fmt.Sprintf("sequence %d is below this attempt's newest, %d", sequence, r.progressSequence())}
	}
	return entry, err
}

// ProgressList returns a page of a dispatch's ledger.
func (c *Caller) ProgressList(ctx context.Context, p agora.ProgressListParams) (agora.ProgressList, error) {
	if err := admit(c, agora.ScopeClient, "", p); err != nil {
		return agora.ProgressList{}, err
	}
	after, err := NumericCursor(p.Page, 0)
	if err != nil {
		return agora.ProgressList{}, err
	}
	if _, err := c.visibleRecord(ctx, p.ID); err != nil {
		return agora.ProgressList{}, err
	}
	const perAttempt = 1 << 32 // the cursor is attempt*perAttempt + sequence
	page := Pager[agora.Progress]{Limit: p.Size(200, 200)}
	err = c.hub.db.Reader(ctx).Query(selectProgressPage, func(row store.Row) error {
		var entry agora.Progress
		size, err := scanProgress(row, &entry)
		if err != nil {
			return err
		}
		return page.Add(entry, FormatCursor(int64(entry.Attempt)*perAttempt+int64(entry.Sequence)), size)
	}, p.ID, after/perAttempt, after%perAttempt, page.Limit+1)
	return agora.ProgressList{Events: page.Items, NextCursor: page.Next}, err
}
