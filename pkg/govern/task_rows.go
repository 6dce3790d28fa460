package govern

import (
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/rows"
	"github.com/agora/agora/pkg/store"
)

var (
	selectTask       = store.SQL(`SELECT state FROM governed_tasks WHERE id = ?`)
	selectTaskByName = store.SQL(`SELECT state FROM governed_tasks WHERE name = ? AND ? IN ('', owner) ORDER BY seq DESC LIMIT 1`)
	upsertTask       = store.SQL(`INSERT INTO governed_tasks (id, name, owner, session_id, node_id, root, status, wants_lease, ended_at, body, state)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET status = excluded.status,
		wants_lease = excluded.wants_lease, ended_at = excluded.ended_at, body = excluded.body, state = excluded.state`)
)

// readTask reads a task, whoever owns it. Its ID is empty if there is none.
func readTask(q store.Querier, id string) (*task, error) {
	t := &task{}
	return t, q.Query(selectTask, rows.Into(t), id)
}

// visibleTask finds a task by its id or its name, and makes someone else's look like a missing one.
func visibleTask(q store.Querier, who agora.Principal, idOrName string) (*task, error) {
	t, err := readTask(q, idOrName)
	// Whoever sees everyone's work means their own first.
	for _, owner := range []string{who.Name, hub.Viewpoint(who)} {
		if err == nil && t.ID == "" {
			err = q.Query(selectTaskByName, rows.Into(t), idOrName, owner)
		}
	}
	if err == nil && (t.ID == "" || !who.Owns(t.Owner)) {
		err = agora.Errorf(agora.ErrNotFound, "there is no governed task %s; gac_task list shows yours", idOrName)
	}
	return t, err
}

// save stores a task, and wakes those who wait for a change to it.
func (t *task) save(tx *hub.Tx, wantsLease bool) {
	t.Version, t.UpdatedAt = t.Version+1, tx.Now()
	var waits, endedAt int64
	if t.Status.Terminal() {
		endedAt = int64(tx.Now())
	} else if wantsLease {
		waits = 1
	}
	brief := t.GovernedTask
	brief.Contract, brief.Design, brief.Plan, brief.Verification, brief.Review = nil, nil, nil, nil, nil
	tx.Exec(upsertTask, t.ID, t.Name, t.Owner, t.SessionID, t.NodeID, t.Root, string(t.Status), waits, endedAt,
		rows.Body(brief), rows.Body(t))
	tx.Publish(t.ID, nil, 0)
}

// withPages gives t its addresses on this server, which may have moved since it was stored.
func withPages(h *hub.Hub, t agora.GovernedTask) agora.GovernedTask {
	if t.ProposalID != "" {
		t.ProposalURL = h.URL() + "/dashboard/merges/" + t.ProposalID
	}
	if t.URL = h.URL() + "/dashboard/governed/" + t.ID; t.Consent != nil {
		t.Consent = new(withPage(h, *t.Consent))
	}
	return t
}
