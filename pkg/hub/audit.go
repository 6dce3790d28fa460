package hub

import (
	"context"
	"math"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

var (
	insertAudit     = store.SQL(`INSERT INTO audit (at, actor, action, subject, details) VALUES (?, ?, ?, ?, ?)`)
	selectAuditPage = store.SQL(`SELECT seq, at, actor, action, subject, details FROM audit WHERE seq < ? ORDER BY seq DESC LIMIT ?`)
)

// Audit records what the caller does in tx, so that the entry and the deed
// commit together. Details must hold no secret.
func (c *Caller) Audit(tx *store.Tx, action, subject string, details map[string]any) {
	audit(tx, c.who.Name, action, subject, details)
}

func audit(tx *store.Tx, actor, action, subject string, details map[string]any) {
	tx.Exec(insertAudit, int64(tx.Now()), actor, action, subject, []byte(agora.ObjectOf(details)))
}

// AuditList returns a page of the audit log.
func (c *Caller) AuditList(ctx context.Context, p agora.Page) (agora.AuditList, error) {
	if err := c.Allow(agora.ScopeAdmin, ""); err != nil {
		return agora.AuditList{}, err
	}
	before, err := NumericCursor(p, math.MaxInt64)
	if err != nil {
		return agora.AuditList{}, err
	}
	page := Pager[agora.AuditEntry]{Limit: p.Size(100, 200)}
	err = c.hub.db.Reader(ctx).Query(selectAuditPage, func(row store.Row) error {
		var e agora.AuditEntry
		if err := row.Scan(&e.Seq, (*int64)(&e.At), &e.Actor, &e.Action, &e.Subject, (*[]byte)(&e.Details)); err != nil {
			return err
		}
		return page.Add(e, FormatCursor(e.Seq), len(e.Details))
	}, before, page.Limit+1)
	return agora.AuditList{Entries: page.Items, NextCursor: page.Next}, err
}
