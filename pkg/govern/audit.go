package govern

import (
	"context"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/rows"
	"github.com/agora/agora/pkg/store"
)

// details is what an event has to say beyond its type.
type details = map[string]any

var insertEvent = store.SQL(`INSERT INTO govern_events (owner, project_id, node_id, root, operation_id, task_id, body) VALUES (?, ?, ?, ?, ?, ?, ?)`)

// audit appends e to the trail, in the transaction of the change that it tells of.
// It sets the time.
func audit(tx *hub.Tx, e agora.GovernEvent) {
	e.At = tx.Now()
	tx.Exec(insertEvent, e.Owner, e.ProjectID, e.NodeID, e.Root, e.OperationID, e.TaskID, rows.Body(e))
}

// auditTask records that by, which is empty for the store itself, did something to a task.
func auditTask(tx *hub.Tx, t *agora.GovernedTask, by, eventType string, d details) {
	audit(tx, agora.GovernEvent{Type: eventType, By: by, Owner: t.Owner, Checkout: t.Checkout, ProjectID: t.ProjectID,
		SessionID: t.SessionID, OperationID: t.OperationID, TaskID: t.ID, Detail: agora.ObjectOf(d)})
}

func (o *operation) audit(tx *hub.Tx, by, eventType string, d details) {
	audit(tx, agora.GovernEvent{Type: eventType, By: by, Owner: o.Owner, Checkout: o.Checkout, ProjectID: o.ProjectID,
		SessionID: o.SessionID, OperationID: o.ID, TaskID: o.TaskID, Detail: agora.ObjectOf(d)})
}

// GovernAuditList returns a page of the audit trail.
func (s *Service) GovernAuditList(ctx context.Context, p agora.GovernAuditListParams) (agora.GovernAuditList, error) {
	if err := s.caller.Admit(agora.ScopeClient, p); err != nil {
		return agora.GovernAuditList{}, err
	}
	listing := rows.OldestFirst(`SELECT seq, body FROM govern_events`).Sized(200, 1000).VisibleTo(s.caller.Principal()).
		Match("project_id", p.ProjectID).Match("node_id", p.NodeID).Match("root", p.Root).Match("operation_id", p.OperationID).Match("task_id", p.TaskID)
	page, err := rows.List(s.db.Reader(ctx), listing, p.Page, func(e *agora.GovernEvent, seq int64) { e.Seq = seq })
	return agora.GovernAuditList{Events: page.Items, NextCursor: page.Next}, err
}
