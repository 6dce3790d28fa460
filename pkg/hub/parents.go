package hub

import (
	"context"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

const parentField = "parent_dispatch_id"

// ancestor is a dispatch above a new one.
type ancestor struct {
	nodeID, contextKey, parentID string
	// live includes an attempt whose lease ran out, since its agent may work on.
	live bool
}

var selectAncestor = store.SQL(`SELECT node_id, context_key, parent_id, status = 'claimed' OR (status = 'pending' AND attempt > 0)
	FROM dispatches WHERE id = ?`)

func readAncestor(q store.Querier, id string) (a ancestor, err error) {
	err = q.Query(selectAncestor, store.Into(&a.nodeID, &a.contextKey, &a.parentID, &a.live), id)
	return a, err
}

// checkParent returns the node of j's parent. The parent may be another caller's,
// since an agent sends its work with a token of its own.
func checkParent(q store.Querier, j *job) (nodeID string, err error) {
	for depth, id := 1, j.request.ParentID; id != ""; depth++ {
		a, err := readAncestor(q, id)
		switch {
		case err != nil:
			return "", err
		case depth == 1 && !a.live:
			return "", &agora.Error{Code: agora.ErrConflict, Field: parentField,
				Message: parentField + " is not a running dispatch; leave it out, or unset AGORA_DISPATCH_ID, for work that stands alone"}
		case depth > agora.MaxDepth:
			return "", agora.Invalidf(parentField, "is %d dispatches deep already, which is the limit; do this work without handing it on", agora.MaxDepth)
		case a.live && a.contextKey != "" && a.contextKey == j.contextKey:
			return "", agora.Invalidf("context_id", "is that of a dispatch which waits for this one, so neither could end; use another context")
		case depth == 1:
			nodeID = a.nodeID
		}
		id = a.parentID
	}
	return nodeID, nil
}

const orphaned = ` WHERE d.seq IN (SELECT c.seq FROM dispatches c
	WHERE c.parent_id > '' AND c.parent_id <> '' AND (c.status = 'pending' OR c.status = 'claimed')
	AND (SELECT p.status FROM dispatches p WHERE p.id = c.parent_id) IN ('cancelled', 'failed'))`

var (
	selectAnyOrphan = store.SQL(`SELECT EXISTS (SELECT 1 FROM dispatches d` + orphaned + `)`)
	lockOrphans     = store.SQL(selectRecords + orphaned + ` LIMIT 1000 FOR UPDATE SKIP LOCKED`)
)

// sweepOrphans cancels the unfinished children of cancelled and failed dispatches. The
// parent's end cannot: it would break the lock order, and miss a child that is being sent.
func (h *Hub) sweepOrphans(ctx context.Context) error {
	for range agora.MaxDepth {
		var found bool
		if err := h.db.Reader(ctx).Query(selectAnyOrphan, store.Into(&found)); err != nil || !found {
			return err
		}
		err := h.db.Write(store.Cost{}, func(tx *store.Tx) error {
			_, err := h.changeAll(tx, func(r *record) { r.cancel(tx.Now(), "its parent failed or was cancelled") }, lockOrphans)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
